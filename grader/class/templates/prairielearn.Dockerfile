FROM @IMAGE@
COPY . /tmp/parlab
RUN bash /tmp/parlab/setup.sh && rm -r /tmp/parlab

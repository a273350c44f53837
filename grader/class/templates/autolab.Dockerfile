# Tango's own image has a C library that is too old for parlab, so only its driver is taken from there.
FROM autograding_image AS tango

FROM @IMAGE@
COPY --from=tango /usr/bin/autodriver /usr/bin/autodriver
COPY . /tmp/parlab
RUN bash /tmp/parlab/setup.sh && rm -r /tmp/parlab
WORKDIR /home

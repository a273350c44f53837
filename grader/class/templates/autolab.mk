# Autolab stores zeros unless the last line that is printed has scores. This line has them, and leaves them empty.
NO_SCORES = @NO_SCORES@

# Nothing is printed while the work is graded, since Tango may end the job at any moment. The recipe never fails, since
# make would then have the last line.
all:
	@printf '%s\n' 'Until grading has ended, no problem has a score.' '$(NO_SCORES)' ''
	@if said=$$(exec 2>&1; tar xf autograde.tar && bash parlab-autograder/run.sh); then printf '%s\n' "$$said"; \
	else printf '%s\n' "$$said" 'The autograder failed, which says nothing of your work. Tell your instructor.' '$(NO_SCORES)'; fi

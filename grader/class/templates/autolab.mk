all:
	@tar xf autograde.tar
	@bash parlab-autograder/run.sh

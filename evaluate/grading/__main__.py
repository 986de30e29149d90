from evaluate.grading import main

main()

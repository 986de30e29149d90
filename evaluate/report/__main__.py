from evaluate.report import main

main()

from evaluate.tournament import main

main()

from evaluate.scoreboard import main

main()

from evaluate.play import main

main()

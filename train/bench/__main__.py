from train.bench import main

main()

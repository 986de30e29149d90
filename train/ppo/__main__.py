from train.ppo import main

main()

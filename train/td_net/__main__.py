from train.td_net import main

main()

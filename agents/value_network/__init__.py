"""The value network that `train.td_net` learns, in the form that compiled searches evaluate."""

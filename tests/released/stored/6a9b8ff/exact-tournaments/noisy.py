def agent(position):
    return position.legal.nonzero()[0][-1]

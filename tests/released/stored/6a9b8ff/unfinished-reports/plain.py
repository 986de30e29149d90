def agent(position):
    return position.legal.argmax()

class Counting:
    def reset(self):
        print("a game begins", flush=True)
        self.turns = 0

    def __call__(self, position):
        self.turns += 1
        legal = position.legal.nonzero()[0]
        return legal[self.turns % len(legal)]


agent = Counting()

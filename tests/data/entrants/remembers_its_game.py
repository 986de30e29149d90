"""Must see one game at a time, with reset() before each."""


class Opener:
    turn = 0

    def reset(self):
        self.turn = 0

    def __call__(self, position):
        self.turn += 1
        return 4 if self.turn == 1 and position.legal[4] else int(position.legal.argmax())


agent = Opener()

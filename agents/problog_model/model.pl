% A few turns of Probabilistic Tic-Tac-Toe, seen by x, who moves on the odd turns.
%
% To try a change, copy this file and name it: win-fast:engine=problog,model=mine.pl
% For each position the agent adds these facts:
%
%   variant(paper) or variant(mended)
%   horizon(Turns)
%   initial(Cell, Content)          Content is x, o or empty
%   odds(Cell, Good, Neutral, Bad)  for each empty cell
%   counted(A, B, C)                the lines that count as a win for x
%
% and asks for the chance of `win` or `lose` given pick(1, Cell).

line(1,2,3). line(4,5,6). line(7,8,9).
line(1,4,7). line(2,5,8). line(3,6,9).
line(1,5,9). line(3,5,7).

turn(T) :- horizon(H), between(1, H, T).
step(Before, T) :- turn(T), Before is T - 1.

players(T, x, o) :- 1 is T mod 2.
players(T, o, x) :- 0 is T mod 2.


% ---- Picks. Replace pick/2 to model players who do better than chance. ----

% The paper picks among the cells that are empty now, on every turn.
pickable(_, Cell) :- variant(paper), initial(Cell, empty).
% The mended model picks among those still empty, and stops at the first line.
pickable(T, Cell) :- variant(mended), step(Before, T), holds(Before, Cell, empty), \+ over(Before).

% Going up the cells, one that has K pickable cells from it onward is taken with chance 1/K.
pick(T, Cell) :- pickable(T, Cell), left(T, Cell, K), take(T, K), \+ picked_below(T, Cell).
P::take(T, K) :- turn(T), K > 0, P is 1 / K.

picked_below(T, Cell) :- Cell > 1, Below is Cell - 1, (pick(T, Below) ; picked_below(T, Below)).

left(_, 10, 0).
left(T, Cell, K) :- Cell < 10, Next is Cell + 1, left(T, Next, J), pickable(T, Cell), K is J + 1.
left(T, Cell, K) :- Cell < 10, Next is Cell + 1, left(T, Next, K), \+ pickable(T, Cell).


% ---- The board. ----

G::draw(T, Cell, good); N::draw(T, Cell, neutral); B::draw(T, Cell, bad) :-
    turn(T), odds(Cell, G, N, B).

leaves(T, good, Mover) :- players(T, Mover, _).
leaves(_, neutral, empty).
leaves(T, bad, Other) :- players(T, _, Other).

% No clause covers picking a marked cell, which only the paper's picks can do. Such a cell holds
% nothing from then on: the flaw that the paper notes.
holds(0, Cell, Content) :- initial(Cell, Content).
holds(T, Cell, Content) :- step(Before, T), holds(Before, Cell, Content), \+ pick(T, Cell).
holds(T, Cell, Content) :-
    step(Before, T), holds(Before, Cell, empty), pick(T, Cell),
    leaves(T, Outcome, Content), draw(T, Cell, Outcome).


% ---- Goals. ----

three(T, Player, A, B, C) :- holds(T, A, Player), holds(T, B, Player), holds(T, C, Player).
over(T) :- line(A, B, C), (three(T, x, A, B, C) ; three(T, o, A, B, C)).

win :- turn(T), counted(A, B, C), three(T, x, A, B, C).
lose :- turn(T), line(A, B, C), three(T, o, A, B, C).

from ptt_env import as_agent


@as_agent(batched=True, exact=True)
def agent(positions):
    return (positions.legal * (1 + positions.grids[positions.grid_index, :, 0])).argmax(axis=1)

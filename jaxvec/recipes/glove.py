"""GloVe, from the co-occurrence matrix."""

from jaxvec.config import Config
from jaxvec.models.glove import Glove
from jaxvec.pipeline.cell_tiles import CellTiling, tile_file
from jaxvec.recipes import Fitted, Job, descent
from jaxvec.training import devices
from jaxvec.training.rounds import Trainer
from jaxvec.vectors.cooccurrence import Cooccurrence

_RATES = {"adagrad": 0.5, "sgd": 0.1, "adam": 0.02}


def resolve(config: Config, counts: Cooccurrence) -> Config:
    options = config.optimizer
    trained = options.epochs * len(counts.cells.values)
    tile = options.tile_size or min(16, options.batch_size or 16)
    usual = 2048 if devices.on_cpu() else 65536
    return config.fill(
        tile_size=tile,
        batch_size=descent.batch_size(config, usual, tile, trained),
        learning_rate=_RATES[options.optimizer],
        devices=descent.device_count(config, len(counts.words), trained),
    )


def fit(config: Config, counts: Cooccurrence, job: Job) -> Fitted:
    options = config.optimizer
    assert options.tile_size and options.batch_size and config.runtime.devices
    tiling = CellTiling(options.tile_size, options.batch_size // options.tile_size)
    loss = descent.loss_of(config)
    model = Glove(config.glove.x_max, config.glove.alpha, len(counts.words), loss)
    trainer = Trainer(model, tiling, descent.descent_of(config))
    steps = descent.round_size(config, len(counts.cells.values), 4096, 2**19) // options.batch_size
    count = config.runtime.devices
    with tile_file(counts.cells, tiling, steps, count, options.seed, job.folder) as feed:
        tables = descent.run(config, trainer, feed, counts.tokens, job)
    return Fitted(tables["inputs"].values[:, :-1], tables["outputs"].values[:, :-1], tables)

"""The numbers that tune training. One set serves every device; docs/accuracy.md scores it.

Levels are asinh(value / knee), so a level of 0.05 is a change of 5%. A share is of the training
rows, unless its comment says otherwise.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    folds: int = 3  # each costs a fit

    # Segments
    shortest_interval_s: float = 0.15  # sensors take seconds, so faster logs hold nothing more
    # A label leads its gas. Its first quarter, up to this long, counts only once most channels
    # have made `onset_share` of their response.
    onset_s: float = 20.0
    onset_share: float = 0.25

    # Channel statistics
    statistics_rows: int = 20_000  # enough for the quantiles that are taken
    knee_share: float = 0.02  # of the median; far enough below it for asinh to be a logarithm
    range_factor: float = 10.0  # this far past training, a channel is open, shorted or rescaled
    weather_must_explain: float = 0.5  # of a channel's variance in air, or it is not discounted

    # Responses
    # The range of the detector's thresholds, in weak exposures of the weakest odor. Lower, and
    # the room itself is detected; higher, and that odor is not.
    threshold_range: tuple[float, float] = (0.1, 0.4)
    ripple_margin: float = 6.0  # but a threshold may rise to this many deviations in air
    likeness_range: tuple[float, float] = (0.8, 0.95)  # cosines; drift reaches less by chance
    sameness: float = 0.25  # of the way from an odor's pattern to the nearest other one
    least_sameness: float = 0.97  # a cosine, for odors that are far apart
    level_room: float = 0.15  # levels: what gains may do between days, three times over
    level_margin: float = 1.5  # times the distance that holds 99% of the training levels

    # Sequences
    rows: int = 50_000  # more gained nothing on the real sets
    most_cells: int = 1_200_000  # rows × channels, to train within a small Pi's memory
    frames_per_row: int = 16  # so that each recording is met after several different histories
    piece_rows: int = 1500  # several of the slowest average's time constants
    joined_share: float = 0.6  # of pieces; the rest get a fresh start
    # Of joins, where the jump between the logs is within `small_jump` responses, and beyond it.
    level_to_level: tuple[float, float] = (0.15, 0.8)
    small_jump: float = 2.0
    # Of pieces: with no air in the logs, with air apart, and where exposures follow air.
    late_start_shares: tuple[float, float, float] = (0.45, 0.3, 0.02)

    # Augmentation
    gain_spreads: tuple[float, ...] = (0.0, 0.02, 0.05, 0.05)  # levels; they give away the day
    # One sensor may age much faster than the rest. Where logs start inside their gas, and have
    # only levels to go by; and where exposures follow air.
    aged_shares: tuple[float, float] = (0.16, 0.08)
    aged_spread: float = 0.4  # a level
    # Likewise. The slowest average would otherwise identify the recording.
    history_shares: tuple[float, float] = (0.3, 0.15)
    lasting_share: float = 0.055  # logs rarely hold an exposure that outlasts the averages
    following_share: float = 0.06  # nor one odor straight after another
    strength_share: float = 0.15  # nor much weaker or stronger ones
    strength_range: tuple[float, float] = (0.15, 5.0)  # times the recorded response
    faulty_share: float = 0.18  # a dead channel is the commonest fault
    single_fault_share: float = 0.8  # of those; the rest lose up to half of their channels

    # Selection
    trial_rows: int = 12_000  # enough for a plain LDA
    # What a typical response is scaled to: where logs start inside their gas, and where exposures
    # follow air. There weak odors must clear the noise floor.
    response_gains: tuple[float, float] = (1.0, 2.5)
    responds: float = 0.1  # of the variance that classes explain in the best channel
    # Past these the step slows down. More channels are kept only if they gain `equal_accuracy`.
    most_channels: int = 32
    most_variables: int = 160
    equal_accuracy: float = 0.01

    # Fit
    steps: int = 2000  # of the optimiser; the error levels off here
    fold_steps: int = 1000  # enough to calibrate by
    steps_per_class: int = 80  # past ten classes
    batch: int = 256  # rows; smaller ones spend their time in numpy's overhead
    learning_rate: float = 1e-2  # high, since the fit is short
    weight_decay: float = 0.05  # keeps idle units from growing
    input_noise: float = 0.06  # after whitening
    # Odors differ in small parts of a pattern. Whitening brings those out, down to this variance.
    whitening_floor: float = 0.03
    # Soft targets pull each class into one tight cluster, which the LDA and novelty need.
    label_smoothing: float = 0.02
    lda_rows: int = 20_000  # hundreds per unit
    shrinkage: float = 0.005  # of the covariance towards a sphere, for units that never fire
    subclasses: int = 12  # per class of a linear model, since an odor's path is no single cloud
    core_share: float = 0.6  # of their rows give a linear model its covariance
    shape_floor: float = 0.005  # of the mean variance, added to each class's covariance

    # Calibration
    tried_rows: int = 25_000  # per fold; each limit that is tried runs them twice
    modesty: float = 0.75  # of the best sharpness, since another day is harder than a fold
    withheld_share: float = 0.065  # of held-out rows, the price of catching other odors
    # The most of the augmented rows that may be withheld: with no held-out error, and with this.
    hard_shares: tuple[float, float] = (0.02, 0.4)
    tame_error: float = 0.003
    novel_air_share: float = 0.007  # far less, since air lasts for months
    air_strength_margin: float = 0.3  # a logarithm; a third past the strongest air is no air


SETTINGS = Settings()

"""Probe, RSA and geometry from activations, against scikit-learn and rsatoolbox.

The activations are those of a briefly trained `quick` net on `scene-object`, at the paper's set
sizes. Both sides read them from the same files. Memory is the peak above that after imports.
"""

import numpy as np
from row import Row, apart, clock, main, peak_gib
from threadpoolctl import threadpool_limits

ISOLATED, ANCHORS, OBJECTS, COMPONENTS = 1000, 1000, 10, 128
TAPS = range(3)
ROWS_AT_ONCE = 200


def write_activations(options):
    import torch

    import figureground
    from figureground.measure.swaps import flatten
    from figureground.recipes import RecipeSettings, build_recipe
    from figureground.studies.measures import Trained
    from figureground.studies.measures.material import evenly, find_material, viewing_taps

    run = options.scratch / "run"
    recipe = {"objects": options.data / "eth80", "object_scale": 0.5}
    recipe["scenes"] = options.data / "places"
    figureground.train("scene-object", steps=50, out=run, device=options.device, **recipe)
    benchmark = build_recipe("scene-object", RecipeSettings(**recipe))
    device = torch.device(options.device)
    trained = Trained(figureground.load_model(run), None, benchmark, "paper", device)
    material, random = find_material(trained), np.random.default_rng(0)
    objects = evenly(material.labels, ISOLATED, random)
    scenes = evenly(material.background_labels, ISOLATED, random)
    labels = material.labels[objects], len(benchmark.classes) + material.background_labels[scenes]
    np.save(options.scratch / "labels.npy", np.concatenate(labels))
    anchors = np.resize(scenes, ANCHORS).repeat(OBJECTS)
    partners = random.integers(len(material.labels), size=len(anchors))

    def write(name, show, *columns):
        for rows in viewer.chunks(np.arange(len(columns[0]))):
            _, features = viewer.features(show(*(column[rows] for column in columns)), flatten)
            for tap, values in enumerate(features.values()):
                with (options.scratch / f"{name}{tap}").open("ab") as file:
                    values.cpu().numpy().tofile(file)

    with viewing_taps(trained) as viewer:
        write("isolated", material.lone_objects, objects)
        write("isolated", material.bare_backgrounds, scenes)
        write("anchored", material.move, partners, anchors)


def peers(folder, labels, tap, _device):
    from rsatoolbox.data import Dataset
    from rsatoolbox.rdm import calc_rdm
    from sklearn.decomposition import PCA
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_val_score
    from sklearn.preprocessing import StandardScaler

    features = np.fromfile(folder / f"isolated{tap}", np.float32).reshape(len(labels), -1)
    if features.shape[1] > COMPONENTS:
        features = PCA(COMPONENTS, random_state=0).fit_transform(features)
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    scored = StandardScaler().fit_transform(features)
    probe = cross_val_score(LogisticRegression(max_iter=1200), scored, labels, cv=folds)
    distances = calc_rdm(Dataset(features), method="euclidean").get_matrices()[0]
    rsa = np.corrcoef(distances.ravel(), (labels[:, None] != labels).ravel())[0, 1]

    groups = np.fromfile(folder / f"anchored{tap}", np.float32).reshape(ANCHORS, OBJECTS, -1)
    centres = groups.mean(1)
    residuals = (groups - centres[:, None]).reshape(ANCHORS * OBJECTS, -1)
    shared = residuals @ PCA(0.99).fit(centres).components_.T
    return probe.mean(), rsa, 1 - shared.var(0).sum() / residuals.var(0).sum()


def ours(folder, labels, tap, device):
    import torch

    from figureground.measure.components import FeatureTable
    from figureground.measure.geometry import Geometry
    from figureground.measure.layer_metrics import Isolated

    width = (folder / f"isolated{tap}").stat().st_size // (4 * len(labels))

    def batches(name):
        with (folder / f"{name}{tap}").open("rb") as file:
            while len(values := np.fromfile(file, np.float32, ROWS_AT_ONCE * width)):
                yield torch.from_numpy(values).view(-1, width).to(device)

    table, geometry = FeatureTable(width), Geometry(ANCHORS)
    for batch in batches("isolated"):
        table.append(batch)
    found = Isolated(table.scores(COMPONENTS).numpy(), width, labels, np.arange(len(labels)), 0)
    for step in geometry.observe, geometry.project:
        for batch in batches("anchored"):
            step(batch.unflatten(0, (-1, OBJECTS)))
    return found.probe(), found.rsa(), geometry.factorization()


def cost(side, folder, device, threads=None):
    """Seconds, GiB and the metrics."""
    import rsatoolbox.rdm  # noqa: F401
    import sklearn.decomposition
    import sklearn.linear_model
    import sklearn.model_selection  # noqa: F401

    import figureground.measure.layer_metrics  # noqa: F401

    labels, resting, start = np.load(folder / "labels.npy"), peak_gib(), clock()
    with threadpool_limits(threads):
        metrics = [side(folder, labels, tap, device) for tap in TAPS]
    return clock() - start, peak_gib() - resting, np.array(metrics)


def rows(options):
    write_activations(options)
    ((seconds, memory, found), peak), ((their_seconds, their_memory, expected), _) = (
        apart(cost, side, options.scratch, options.device) for side in (ours, peers)
    )
    # The peers' PCA is randomised and their regression stops early, which moves the probe a little.
    gaps = np.abs(found - expected).max(0)
    equal = bool((gaps <= [0.01, 0.001, 0.001]).all())
    work = "probe, RSA and geometry from activations"
    note = (
        "scikit-learn and rsatoolbox on stored activations; `quick`'s three taps, 12,000 images; "
        "largest gaps {:.4f}, {:.4f} and {:.4f}".format(*gaps)
    )
    yield Row(work, seconds, their_seconds, "s", 5, peak, note, equal)
    (alone, *_), _ = apart(cost, peers, options.scratch, options.device, 1)
    note = "the peers' own threads compete, so they are faster this way"
    yield Row(f"{work}: peers on one thread", seconds, alone, "s", 5, peak, note, equal)
    yield Row(f"{work}: memory", memory, their_memory, "GiB", 4, peak, "above the imports", equal)


if __name__ == "__main__":
    main(rows)

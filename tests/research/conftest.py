import numpy as np
import pytest


@pytest.fixture(scope="session")
def ganzin(tmp_path_factory):
    """Two rendered subjects in the Ganzin layout, each with a blink. Do not change it."""
    from oculet.synthetic.closeup.anatomy import EyeState
    from oculet.synthetic.closeup.clips import film, plain_scene
    from oculet.synthetic.closeup.motion import Behaviour, Blink
    from oculet.training.experiments.ko.sequences import write_sequence

    folder = tmp_path_factory.mktemp("ganzin")
    for subject in (1, 2):
        behaviour = Behaviour(EyeState(0.1 * subject), blinks=(Blink(0.2 * subject, 0.4),))
        write_sequence(folder / f"S{subject}" / "01", film(plain_scene(seed=subject), behaviour, 30, 30))
    return folder


@pytest.fixture(scope="session")
def eyediap(tmp_path_factory):
    """Two sittings of the simulated participant in EYEDIAP's layout. Do not change it."""
    from oculet.synthetic.heads.participant import SimulatedParticipant
    from oculet.synthetic.rig import Rig
    from oculet.training.experiments.gudi.people import write_session

    folder, rig = tmp_path_factory.mktemp("eyediap"), Rig()
    for seed, name in enumerate(("1_A_DS_S", "1_A_CS_S")):
        participant = SimulatedParticipant(rig.screen, camera_pose=rig.camera, distance_mm=rig.distance_mm)
        write_session(folder / "Data" / name, participant, 12, np.random.default_rng(seed))
    return folder

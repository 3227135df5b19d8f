"""The soft bodies over time, as a VTK file for each frame and an index that ParaView opens."""

import xml.etree.ElementTree as ET

from contactsim.channels.names import topic
from contactsim.errors import SceneError
from contactsim.runtime.recording.recorder import check_unused
from contactsim.simulation import Simulation
from contactsim.support.files import replacing, user_path

_FRAMES_A_SECOND = 30


class VtkSeries:
    """The soft bodies' meshes over time, as files for ParaView."""

    def __init__(self, sim: Simulation, folder: str) -> None:
        check_unused(folder)
        if not sim.soft_bodies:
            raise SceneError("there is nothing to write as VTK: the scene has no soft body")
        self._sim, self._folder = sim, user_path(folder)
        try:
            self._folder.mkdir(parents=True)
        except OSError as error:
            raise SceneError(f"{folder}: {error.strerror}") from None
        self._index = ET.Element("VTKFile", type="Collection", version="0.1")
        self._listed, self._frame = ET.SubElement(self._index, "Collection"), -1

    def update(self, time: float) -> None:
        """Write a frame, if one is due."""
        if (frame := int(time * _FRAMES_A_SECOND + 1e-9)) > self._frame:
            self._frame = frame
            for part, (name, body) in enumerate(self._sim.soft_bodies.items()):
                file = f"{topic(name)}_{frame:05}.vtu"
                body.save_vtk(self._folder / file)
                ET.SubElement(
                    self._listed, "DataSet", timestep=f"{time:.9g}", part=str(part), file=file
                )

    def close(self) -> None:
        """Write the index of the series."""
        with replacing(self._folder / "scene.pvd") as draft:
            ET.ElementTree(self._index).write(draft)

"""Forward and inverse kinematics of the chain from a robot's root to its tool."""

from collections.abc import Mapping

import numpy as np
import pinocchio as pin

_DAMPING = 1e-6  # of the least squares, which keeps steps bounded near a singularity


class ArmKinematics:
    """For chains of revolute and prismatic joints. Poses are relative to the root link."""

    def __init__(self, urdf: str, tool: str) -> None:
        self._model = model = pin.buildModelFromXML(urdf)
        self._data, self._tool = model.createData(), model.getFrameId(tool)
        chain = list(model.supports[model.frames[self._tool].parentJoint])[1:]
        self._coordinates = {model.names[joint]: model.idx_qs[joint] for joint in chain}

    def tool_pose(self, positions: Mapping[str, float]) -> pin.SE3:
        """Where the tool is, at these positions of the joints."""
        pin.framesForwardKinematics(self._model, self._data, self._configuration(positions))
        return self._data.oMf[self._tool].copy()

    def reach(self, target: pin.SE3, near: Mapping[str, float]) -> dict[str, float]:
        """Joint positions, close to `near`, that put the tool as near the target as they can."""
        model, data, q = self._model, self._data, self._configuration(near)
        for _ in range(20):
            pin.computeJointJacobians(model, data, q)
            jacobian = pin.getFrameJacobian(model, data, self._tool, pin.LOCAL)
            error = pin.log6(
                pin.updateFramePlacement(model, data, self._tool).actInv(target)
            ).vector
            if error @ error < 1e-14:
                break
            q += jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + _DAMPING * np.eye(6), error)
        return {name: float(q[index]) for name, index in self._coordinates.items()}

    def _configuration(self, positions: Mapping[str, float]) -> np.ndarray:
        q = pin.neutral(self._model)
        q[list(self._coordinates.values())] = [positions[name] for name in self._coordinates]
        return q

"""A ROS 2 joystick steered by the head: python ros2_node.py --ros-args -p url:=mqtt://HOST:1883

It publishes `joy` and `face`, and listens on `disarm`. docs/robots.md describes them.
"""
# mypy: disable-error-code="import-not-found"

import math
import signal
from contextlib import suppress

import rclpy
from geometry_msgs.msg import Point, PoseStamped, Quaternion
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.time import Time
from sensor_msgs.msg import Joy
from std_msgs.msg import Empty

from edge.client import Client, Sample, Steer

PERIOD_S = 0.02  # between two Joy messages, which go out whether or not there is news
FACE_WIDTH_M = 0.145  # an adult's, from which the distance is estimated


class HeadJoystick(Node):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("skintrack")
        url = self.declare_parameter("url", "mqtt://127.0.0.1:1883").value
        name = self.declare_parameter("name", "default").value
        self._frame_id = self.declare_parameter("frame_id", "camera_link").value
        self._field_of_view = math.radians(self.declare_parameter("field_of_view", 62.2).value)
        self._flip = -1 if self.declare_parameter("mirrored", False).value else 1
        self._client = Client(url, name=name)
        self._posed: Sample | None = None
        # A depth of 1, so that nobody is handed an old position.
        self._joy, self._face = self.create_publisher(Joy, "joy", 1), self.create_publisher(PoseStamped, "face", 1)
        self.create_subscription(Empty, "disarm", lambda _: self._client.disarm(), 1)
        self.create_timer(PERIOD_S, self._publish)

    def close(self) -> None:
        self._publish_joy(Steer(), enabled=False)
        self._client.close()

    def _publish(self) -> None:
        sample = self._client.latest()  # None unless it is valid and on time
        driving = sample is not None and sample.armed
        self._publish_joy(self._client.steer() if driving else Steer(), enabled=driving)
        if sample and sample is not self._posed:
            self._posed = sample
            self._publish_face(sample)

    def _publish_joy(self, steer: Steer, enabled: bool) -> None:
        joy = Joy(axes=[0.0 - steer.x, steer.y], buttons=[int(enabled)])  # left is positive, as on a gamepad in ROS
        joy.header.stamp = self.get_clock().now().to_msg()
        self._joy.publish(joy)

    def _publish_face(self, sample: Sample) -> None:
        """In the camera's body frame: x along the lens's axis, y to its left, z up. The face's own x is its nose."""
        face = sample.face
        if face is None or face.yaw is None or face.pitch is None:  # a blob has no pose
            return
        metres = FACE_WIDTH_M / face.size  # in a pixel, at the face
        focal_length = max(sample.width, sample.height) / 2 / math.tan(self._field_of_view / 2)
        left, up = self._flip * (sample.width / 2 - face.x), sample.height / 2 - face.y
        posed = PoseStamped()
        posed.header.stamp, posed.header.frame_id = Time(nanoseconds=round(sample.time * 1e9)).to_msg(), self._frame_id
        posed.pose.position = Point(x=focal_length * metres, y=left * metres, z=up * metres)
        posed.pose.orientation = quaternion(-self._flip * face.angle, -face.pitch, 180 + self._flip * face.yaw)
        self._face.publish(posed)


def quaternion(roll: float, pitch: float, yaw: float) -> Quaternion:
    """From degrees about the fixed axes x, y and z, in that order."""
    halves = [math.radians(angle) / 2 for angle in (roll, pitch, yaw)]
    (cr, cp, cy), (sr, sp, sy) = map(math.cos, halves), map(math.sin, halves)
    return Quaternion(
        x=sr * cp * cy - cr * sp * sy,
        y=cr * sp * cy + sr * cp * sy,
        z=cr * cp * sy - sr * sp * cy,
        w=cr * cp * cy + sr * sp * sy,
    )


def main() -> None:
    # rclpy's own handlers would shut the publishers down before the button could be let go.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    node = HeadJoystick()
    try:
        with suppress(KeyboardInterrupt):
            rclpy.spin(node)
    finally:
        node.close()
        node.destroy_node()
        rclpy.shutdown()


if __name__ == "__main__":
    main()

"""examples/ros2_node.py, as a ROS graph sees it. tests/rigs/ros runs this."""

import itertools
import math
import signal
import subprocess
import sys
import time
from pathlib import Path

import msgspec
import numpy as np
import pytest
import rclpy
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import Joy
from std_msgs.msg import Empty

from edge.settings.outputs import MqttSettings
from tests.support.mosquitto import Broker, wait_for
from tests.support.wiring import open_outputs, sample

NODE = Path(__file__).parents[2] / "examples/ros2_node.py"
RELEASED = ([0, 0], [0])


class Robot:
    """Feeds the node as the daemon does, and listens to it."""

    def __init__(self, broker, outputs, process):
        self.broker, self.outputs, self.process, self.joys, self.faces = broker, outputs, process, [], []
        self.node, self._seqs = rclpy.create_node("robot"), itertools.count()
        self.node.create_subscription(Joy, "joy", self.joys.append, 100)
        self.node.create_subscription(PoseStamped, "face", self.faces.append, 100)

    def listen(self, seconds=0.04):
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            rclpy.spin_once(self.node, timeout_sec=left)
        return (list(self.joys[-1].axes), list(self.joys[-1].buttons)) if self.joys else None

    def send(self, x=0.0, y=0.0, roll=0.0, **fields):
        self.sent = sample(next(self._seqs), x, y, at=time.time(), **fields)
        if self.sent.face:
            self.sent.face = msgspec.structs.replace(self.sent.face, angle=roll)
        self.outputs.send(self.sent, fresh=True, led="driving")
        return self.listen()

    def drive(self):
        wait_for(lambda: [self.send(), self.send(-0.5, 1), self.send(-0.5, 1)][-1] == ([0.5, 1], [1]), timeout=60)


@pytest.fixture(scope="module")
def ros():
    rclpy.init()
    yield
    rclpy.shutdown()


@pytest.fixture
def robot(ros, tmp_path):
    with Broker(tmp_path) as broker, open_outputs(MqttSettings(url=broker.url)) as outputs:
        command = [sys.executable, NODE, "--ros-args", "-p", f"url:={broker.url}", "-p", "field_of_view:=90.0"]
        with subprocess.Popen(command) as process:
            robot = Robot(broker, outputs, process)
            yield robot
            process.kill()
            robot.node.destroy_node()


def test_the_button_is_held_only_while_driving(robot):
    assert wait_for(robot.listen, timeout=60) == RELEASED  # before any sample
    for stop in ({"armed": False}, {"armed": False, "mode": "paused"}, {"valid": False}):
        robot.drive()
        wait_for(lambda stop=stop: robot.send(**stop) == RELEASED)
        assert [robot.send(**stop) for _ in range(5)] == [RELEASED] * 5
    assert all(joy.buttons[0] or not any(joy.axes) for joy in robot.joys)


def test_silence_lets_go_of_the_button_and_the_node_goes_on_saying_so(robot):
    robot.drive()
    robot.broker.freeze()
    wait_for(lambda: robot.listen() == RELEASED)
    heard = len(robot.joys)
    wait_for(lambda: robot.listen() == RELEASED and len(robot.joys) > heard + 5)
    robot.broker.thaw()


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT])
def test_the_last_message_lets_go_of_the_button(robot, ending):
    robot.drive()
    robot.process.send_signal(ending)
    wait_for(lambda: robot.send(-0.5, 1) and robot.process.poll() is not None)
    assert (robot.process.returncode, robot.listen(0.2)) == (0, RELEASED)


def test_a_message_on_disarm_stops_at_once_and_reaches_the_daemon(robot):
    robot.drive()
    disarm = robot.node.create_publisher(Empty, "disarm", 1)
    wait_for(disarm.get_subscription_count)
    disarm.publish(Empty())
    wait_for(lambda: robot.send(-0.5, 1) and robot.outputs.disarm_request())
    wait_for(lambda: robot.send(-0.5, 1) == RELEASED)


def rotated(orientation, vector):
    axis = np.array([orientation.x, orientation.y, orientation.z])
    return vector + 2 * np.cross(axis, np.cross(axis, vector) + orientation.w * np.array(vector))


SIN, COS = math.sin(math.radians(30)), math.cos(math.radians(30))


@pytest.mark.parametrize(
    ("yaw", "pitch", "roll", "nose", "crown"),
    [
        (0, 0, 0, (-1, 0, 0), (0, 0, 1)),
        (30, 0, 0, (-COS, -SIN, 0), (0, 0, 1)),  # the picture's right is the camera's -y
        (0, 30, 0, (-COS, 0, SIN), (SIN, 0, COS)),
        (0, 0, 30, (-1, 0, 0), (0, -SIN, COS)),
    ],
)
def test_the_face_is_a_pose_in_the_cameras_frame_at_its_time_of_capture(robot, yaw, pitch, roll, nose, crown):
    times = []

    def posed():
        robot.send(armed=False, face=(420.0, 190.0), pose=(yaw, pitch), roll=roll)
        times.append(robot.sent.time)
        return robot.faces and robot.faces[-1]

    face = wait_for(posed, timeout=60)
    place, stamp = face.pose.position, face.header.stamp
    assert (place.x, place.y, place.z) == pytest.approx((0.464, -0.145, 0.0725))  # 100 pixels are one face width
    assert rotated(face.pose.orientation, (1, 0, 0)) == pytest.approx(nose, abs=1e-6)
    assert rotated(face.pose.orientation, (0, 0, 1)) == pytest.approx(crown, abs=1e-6)
    assert min(abs(stamp.sec + stamp.nanosec / 1e9 - each) for each in times) < 1e-5
    assert face.header.frame_id == "camera_link"

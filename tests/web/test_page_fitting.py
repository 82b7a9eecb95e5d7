"""In a browser, against the real daemon over TLS: all that a therapist does to fit a user."""

from edge.daemon.control import ask
from edge.steering.profile import Add
from tests.support.chair import PASSWORD
from tests.support.staged_daemon import CRAWL_S, FRAME_S

#: Two phones with the browser's bars showing, one on its side, and a desktop.
SIZES = (390, 720), (667, 331), (1280, 720), (375, 553)
MARKUP = "<img src=x>/../é"


def check_layout(tab, seated=False):
    """At every size, all that matters is in view with no scrolling. From the seat it is large."""
    for width, height in SIZES:
        tab.resize(width, height)
        for selector in (
            "#mode",
            "#headline",
            "#advice",
            "#calibrate",
            "#practice",
            "#record",
            "#stop",
            "#note",
            "#next",
        ):
            assert not tab.text(selector) or tab.in_view(selector), f"{selector} at {width}×{height}"
        assert min(tab.size_of("#pad" if seated else "#screen")) >= (190 if seated else 150)
        if seated:
            assert tab.run("() => parseFloat(getComputedStyle(document.querySelector('#headline')).fontSize)") >= 32


def test_a_sideways_camera_is_turned_upright_and_calibrated_and_both_survive_a_power_cut(start, visit):
    chair = start(calibrated=False, mounted=90)
    tab = visit(chair)
    tab.shows("#headline", "Turn the picture upright")
    check_layout(tab)
    tab.tap("Turn upright", twice=True)
    tab.shows("#advice", "The face is well placed")
    assert (tab.text("#headline"), chair.status().rotation, chair.status().sample.width) == ("Calibrate", 270, 320)

    chair.stage(obey_until="left")
    tab.tap("Calibrate", twice=True)
    tab.shows("#headline", "Head left")
    assert tab.run("() => document.querySelector('#arrow').getAttribute('transform')") == "rotate(270)"
    check_layout(tab, seated=True)
    tab.tap("Record")
    tab.shows("#asked", "This cancels the calibration")
    tab.check_access()
    tab.wait("() => no.ariaDisabled == 'false'")
    tab.press("Enter")  # the focus is on Cancel
    tab.shows("#question", "^$")
    assert chair.status().steering.mode == "calibrating" and not chair.status().recording

    tab.tap("Stop")
    tab.open_setup("Feel and gesture")  # the drawn person only leans
    tab.run("() => { signal.value = 'lean'; signal.dispatchEvent(new Event('change')) }")
    chair.until(lambda status: status.profiles.get().signal == "lean")
    chair.stage(obey_until="the end")
    tab.tap("Calibrate")
    tab.shows("#note", "Calibrated")

    tab.tap("Calibrate")
    chair.until(lambda status: status.steering.progress and status.steering.progress.step == "left")
    chair.stage(width=0)
    failure = "The face was lost. Keep it in view and try again. The earlier one is still in use."
    tab.shows("#note", failure)
    tab.reload()
    tab.shows("#note", failure)
    assert tab.text("#mode") == "Disarmed"
    check_layout(tab)

    chair.cut_power()
    chair.stage(width=76, obey_until="")
    chair.start()
    tab.log_in(PASSWORD)
    tab.shows("#headline", "Press the chair's button")
    tab.open_setup("Profiles")
    tab.shows("#profiles", r"Calibration from .*\d{4}.*left 0\.\d\d, right")


def test_profiles_are_added_chosen_renamed_restored_and_deleted_and_a_name_stays_text(start, visit):
    chair = start(obey_until="the end")
    ask(Add(MARKUP, "default"), chair.folder)
    first = chair.status().profiles.get().current
    ask("calibrate", chair.folder)
    tab = visit(chair)
    chair.until(lambda status: status.profiles.get().previous)
    tab.open_setup("Profiles")
    tab.tap("Restore default")
    tab.tap("Restore")
    chair.until(lambda status: status.profiles.get().current == first)

    tab.tap("Add a profile")
    tab.fill("#answer", "DEFAULT")
    tab.tap("Add")
    tab.shows("#asked", "There is a profile 'DEFAULT' already")
    tab.tap("OK")
    tab.tap("Add a profile")
    tab.fill("#answer", "indoors")
    tab.tap("Add")
    tab.tap(f"Use {MARKUP}")
    tab.shows("#name", MARKUP)
    tab.check_access()
    tab.tap("Rename indoors")
    tab.fill("#answer", "park")
    tab.tap("Rename")
    tab.tap("Delete default", twice=True)
    assert len(chair.status().profiles.profiles) == 3
    tab.tap("Delete")
    tab.shows("#profiles", rf"^{MARKUP} \(in use\)(?!.*default).*park\s+Not calibrated")
    assert not tab.run("() => document.images.length")
    assert not [path for path in chair.folder.rglob("*") if "é" in path.name]

    chair.arm()
    tab.wait("() => [...document.querySelectorAll('#profiles button')].every((each) => each.matches('.off'))")


def test_two_pages_and_a_reload_share_one_game_in_which_too_far_is_not_the_middle(start, visit):
    chair = start()
    tab, other = visit(chair), visit(chair)
    chair.stage(step=CRAWL_S)
    tab.tap("Practice", twice=True)
    other.shows("#headline", "Steer left")
    check_layout(tab, seated=True)
    tab.check_access()

    def reach_target():
        game = chair.status().game
        chair.stage(head=(1.1 * game.target.x, 1.1 * game.target.y), step=FRAME_S)
        chair.until(lambda status: status.game.number > game.number or status.game.score)

    reach_target()
    chair.stage(head=(-2, 0))
    chair.until(lambda status: status.steering.beyond)
    chair.wait(1.5)
    chair.stage(step=CRAWL_S)
    tab.shows("#headline", "Too far")
    assert chair.status().game.number == 2 and not chair.status().game.held
    while chair.status().game.target:
        reach_target()
    tab.reload()
    assert tab.shows("#headline", r"Score \d+ of 100") == other.shows("#headline", "Score")
    assert "8 of 8" in tab.text("#advice") and not chair.status().sample.armed
    other.tap("End practice", twice=True)
    tab.shows("#headline", "Press the chair's button")


def test_a_slider_changes_the_practice_at_once_and_the_pause_is_practised(start, visit):
    chair = start()
    tab = visit(chair)
    tab.open_setup("Feel and gesture")
    tab.tap("Try the feel and the pause")
    tab.shows("#headline", "Dip twice to pause")
    tab.run("() => speed.focus()")
    for _ in range(2):
        tab.press("ArrowLeft")
    chair.until(lambda status: status.profiles.get().feel.speed == 0.4 and status.steering.rehearsal.mode == "driving")
    chair.stage(head=(0, 1.1))
    tab.wait("() => pad.getAttribute('aria-label').includes('chair forward 40%')")
    assert "40%" in tab.text("[for=speed]") and min(tab.size_of("#pad")) >= 100
    tab.check_access()

    chair.stage(head=(0, 0))
    chair.dip_twice()
    tab.shows("#headline", "Paused")
    assert chair.status().sample.mode == "disarmed" and not chair.status().stops


def test_recording_asks_first_and_is_listed_downloaded_and_deleted(start, visit):
    chair = start()
    tab = visit(chair)
    chair.arm()
    tab.tap("Record", twice=True)
    tab.shows("#asked", "This disarms the chair")
    assert chair.status().sample.armed and not chair.status().recording
    tab.run("() => yes.focus()")
    tab.wait("() => yes.ariaDisabled == 'false'")
    tab.press("Enter")
    tab.shows("#recording", "Recording")
    tab.tap("End recording", twice=True)
    chair.until(lambda status: status.recording.ended)
    tab.tap("Record", twice=True)
    tab.open_setup("Recordings")
    assert not chair.status().recording.ended
    first, _ = sorted((chair.folder / "recordings").iterdir(), key=lambda path: path.stat().st_mtime)

    assert tab.download(f"Download {first.name}") == (first.name, first.read_bytes())
    tab.tap(f"Delete {first.name}")
    tab.tap("Delete")
    tab.shows("#recordings", "^$")
    assert not first.exists()


def test_the_advice_follows_what_the_camera_sees(start, visit):
    chair = start()
    tab = visit(chair)
    for stage, headline in (
        ({"cover": "face"}, "Uncover the face"),
        ({"cover": "lens"}, "Uncover the lens"),
        ({"cover": "", "light": 0.1}, "Put on a light"),
        ({"light": 1}, "Press the chair's button"),
        ({"head": (2.5, 0)}, "Set neutral again"),
        ({"head": (4.5, 3)}, "Aim the camera at the face"),
        ({"head": (0, 0), "width": 22}, "Bring the camera closer"),
    ):
        chair.stage(**stage)
        tab.shows("#headline", headline)

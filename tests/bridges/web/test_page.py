import signal

import pytest
from bridge_rig import chromium, emulate, web_bridge
from daemons import live_daemon, wait_until
from event_bench import EventBench
from scripted_nose import frame, reading, scripted_nose

from enose.cli.main import main

pytestmark = pytest.mark.services


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(autouse=True)
def blank_page(browser):
    browser.get("about:blank")
    browser.get_log("browser")


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
    return browser.execute_script(script, selector)


def wait_for_headline(browser, headline):
    wait_until(lambda: texts(browser, "h1") == [headline])


def tap(browser, selector):
    """As a finger would: it must be visible, enabled and uncovered."""
    found = wait_until(lambda: browser.find_elements("css selector", selector))[0]
    wait_until(lambda: found.is_displayed() and found.is_enabled())
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", found)
    found.click()
    return found


def wait_for_notice(browser, title):
    wait_until(lambda: texts(browser, "#notice-title") == [title])


@pytest.mark.parametrize("width", [390, 1280])
def test_a_paired_browser_teaches_renames_and_undoes(browser, tmp_path, socket_path, width):
    EventBench(tmp_path / "events", period_s=1).expose("ethanol", "acetone", "ethanol").end()
    control, name = tmp_path / "vapor", "<b>gin"
    devices = [{"name": "sim", "driver": "simulator", "control": control}]
    emulate(browser, width, 844)
    with (
        live_daemon(tmp_path, socket_path, devices, model="model.npz") as daemon,
        web_bridge(socket_path) as web,
    ):
        browser.get(web.url)
        wait_until(lambda: texts(browser, "#events b") == ["Unnamed"] * 3)
        tap(browser, "#events button")
        assert not browser.find_element("id", "odor-name").is_displayed()
        tap(browser, "#event-dialog .close")

        browser.get(web.pair())
        wait_for_notice(browser, "Paired")
        assert browser.current_url == web.url
        browser.refresh()
        tap(browser, "#events button")
        tap(browser, "#alike")
        tap(browser, "#odor-name").send_keys(f"{name}\n")
        wait_for_notice(browser, "Learning")
        wait_for_notice(browser, f"Taught events 3 and 1 as {name}")
        assert texts(browser, "#events b") == [name, "Unnamed", name]
        tap(browser, "#notice-close")

        control.write_text("ethanol")
        wait_for_headline(browser, name)
        tap(browser, "#clean-now")
        tap(browser, "#rebaseline")
        wait_for_notice(browser, "Done")
        assert "rebaseline" in daemon.stderr()

        tap(browser, "#edit-odors")
        tap(browser, "#new-name").send_keys("rum\n")
        wait_until(lambda: texts(browser, "#beliefs span") == ["air", "rum"])
        tap(browser, "#notice-undo")
        wait_for_notice(browser, f"Undid: renamed {name} to rum")
        assert daemon.status()["model"]["classes"] == ["air", name]
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width

        assert main(["web", "--unpair", "--state", str(web.state)]) == 0
        tap(browser, "#notice-close")
        tap(browser, "#events button")
        tap(browser, "#was-air")
        wait_for_notice(browser, "That did not work")
        assert texts(browser, "#pairing") == ["read-only"]


def test_the_headline_has_its_figures_and_breaks_only_between_words(browser, socket_path):
    word = "Tetrahydrocannabinolsäure"
    lines_of_the_word = f"""
        const range = new Range(), text = document.querySelector("h1").firstChild;
        range.setStart(text, 0);
        range.setEnd(text, {len(word)});
        return range.getClientRects().length"""
    with scripted_nose(socket_path) as nose, web_bridge(socket_path) as web:
        browser.get(web.url)
        nose.send(reading(f"{word} from the shed", intensity=7.53, amount=41.26))
        wait_for_headline(browser, f"{word} from the shed")
        assert texts(browser, "#detail, #intensity") == ["90% confidence · amount 41.3", "7.5"]
        for width in (320, 390, 860, 1440):
            emulate(browser, width, 800)
            assert browser.execute_script(lines_of_the_word) == 1


def test_the_page_follows_the_nose_and_admits_every_outage(
    browser, tmp_path, socket_path, model_path
):
    control = tmp_path / "vapor"
    devices = [{"name": "sim", "driver": "simulator", "control": control}]
    with web_bridge(socket_path) as web:
        browser.get(web.url)
        with live_daemon(tmp_path, socket_path, devices, model=model_path) as daemon:
            wait_until(lambda: texts(browser, "#episodes b")[:1] == ["Clean air"])
            control.write_text("ethanol")
            wait_until(lambda: texts(browser, "h1, .named span") == ["ethanol"] * 2)
            wait_until(lambda: texts(browser, "#episodes b")[0] == "ethanol")
            assert texts(browser, "#channels b") == daemon.status()["channels"]
            assert browser.get_log("browser") == []
            control.unlink()
            for hung, cause in [(daemon, "does not answer"), (web, "cannot reach the nose")]:
                hung.process.send_signal(signal.SIGSTOP)
                wait_until(lambda cause=cause: cause in texts(browser, "#detail")[0])
                assert texts(browser, "#source, h1") == ["offline", "No data"]
                hung.process.send_signal(signal.SIGCONT)
                wait_until(lambda: texts(browser, "#source") == ["live"])
        wait_for_headline(browser, "No data")
        assert "ethanol" in texts(browser, "#episodes b")
        with live_daemon(tmp_path, socket_path):
            wait_until(lambda: texts(browser, "#kind")[0].startswith("Untrained"))
            web.process.kill()
            wait_for_headline(browser, "No data")


@pytest.mark.parametrize(("odors", "channels"), [(2, 4), (50, 128)])
def test_names_stay_text_and_fit_a_phone(browser, socket_path, odors, channels):
    classes = [f"<img src=x onerror=alert({n})>" + "w" * 70 for n in range(odors)]
    names = ["__proto__", *(f"</svg><h1>{n}" for n in range(1, channels))]
    belief = dict.fromkeys(classes, 0.0) | {classes[-1]: 1.0}
    with scripted_nose(socket_path, channels=names) as nose, web_bridge(socket_path) as web:
        browser.get(web.url)
        wait_for_headline(browser, "Warming up")
        answer = reading(classes[-1], belief=belief, faults={names[1]: "<i>stuck"})
        nose.send(frame(range(1, channels + 1), channels=names), answer)
        wait_for_headline(browser, classes[-1])
        assert texts(browser, "#beliefs .named span") == [classes[-1]]
        assert len(texts(browser, "#belief-card li")) == odors
        assert texts(browser, "#channels b") == names
        assert len(texts(browser, "#dots circle")) == channels
        assert texts(browser, "#faults b") == [f"{names[1]}: <i>stuck"]
        backgrounds = set()
        for width, scheme in [(320, "light"), (760, "dark"), (1440, "light")]:
            emulate(browser, width, 800, scheme)
            assert browser.execute_script("return document.documentElement.scrollWidth") <= width
            backgrounds.add(
                browser.execute_script("return getComputedStyle(document.body).background")
            )
        assert len(backgrounds) == 2
        assert browser.get_log("browser") == []

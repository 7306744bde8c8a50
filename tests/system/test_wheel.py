import os
import re
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

from tests import samples
from tests.live_site import Site

ROOT = Path(__file__).parents[2]


def test_a_wheel_serves_pages_outside_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        top_level_names = {name.split("/")[0] for name in archive.namelist() if ".dist-info" not in name}
    assert top_level_names == {"clustering", "scattergather"}

    # The new environment reuses this one's site-packages, but not its editable install.
    environment = tmp_path / "environment"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    pip_arguments = [
        "--python",
        environment / "bin/python",
        "install",
        "--quiet",
        "--no-deps",
        "--no-index",
        wheel,
    ]
    subprocess.run([sys.executable, "-m", "pip", *pip_arguments], check=True)
    [site_packages] = environment.glob("lib/*/site-packages")
    (site_packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    program = [os.fspath(environment / "bin/scattergather")]
    with Site(tmp_path / "elsewhere", program, PYTHONPATH="") as site:
        site.upload("shelf", samples.generate_records())
        assert len(site.create_first_step("shelf")["clusters"]) == 8
        status, _, page = site.request("GET", "/")
        assets = re.findall(r'"(/static/[^"]+)"', page.decode())
        assert status == 200 and len(assets) > 3
        assert {site.request("GET", asset)[0] for asset in assets} == {200}
    assert site.process.returncode == 0

"""The reference pages say what the product has, and lead somewhere, also once installed."""

import re
import subprocess

import pytest

from harness import BIN, REPOSITORY

PAGES = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")]
ROW = re.compile(r'^ +[A-Z]+\(\s*"([^"]+)",[^,]+,\s*KEY_\w+,\s*(?:NULL|"([^"]*)")', re.M)

# The heading of settings.md that holds each table of keys.
SECTIONS = {"rows": "## The gateway", "common_keys": "## Instances", "pool_keys": "### pool",
            "server_keys": "### smppserver", "provider_keys": "### smppclient",
            "rewrite_keys": "### rewrite and reject", "reject_keys": "### rewrite and reject"}


def read(path):
    return (REPOSITORY / path).read_text()


def key_tables():
    source = read("libs/config/settings.c") + read("libs/config/instance_types.c")
    source = re.sub(r'"\n +"', "", source)  # a string that goes on in the next line
    return dict(re.findall(r"struct key (\w+)\[\] = \{\n(.*?)^\};", source, re.M | re.S))


def documented(heading):
    """The default of each key under that heading."""
    section = read("docs/settings.md").partition(f"\n{heading}\n")[2]
    section = section.partition(f"\n{heading.split()[0]} ")[0]
    return dict(re.findall(r"^\| `([^`]+)` \|([^|]*)\|", section, re.M)[::-1])


@pytest.mark.parametrize("table", key_tables())
def test_every_key_is_in_the_settings_page_with_its_default(table):
    source, page = key_tables()[table], documented(SECTIONS[table])
    rows = ROW.findall(source)
    assert len(rows) == len(re.findall(r"\bKEY_\w+", source)) > 0
    assert [key for key, _ in rows if key not in page] == []
    assert [key for key, default in rows if default and page[key] != f" `{default}` "] == []


def test_the_settings_page_has_no_key_that_the_product_lacks():
    keys = {key for source in key_tables().values() for key, _ in ROW.findall(source)}
    assert {key for heading in SECTIONS.values() for key in documented(heading)} - keys == {"type"}


def test_every_field_of_a_login_is_in_the_logins_page():
    fields = set(re.findall(r'^    \{"(\w+)", \.', read("libs/accounts/credentials_file.c"), re.M))
    assert "password" in fields
    assert fields == set(re.findall(r"^\| `(\w+)` \|", read("docs/logins.md"), re.M))


def test_every_command_is_in_the_commands_page(sandbox):
    def listed(*command):
        usage = sandbox.run(BIN / "sendium", *command).stdout
        names = re.findall(r"^  ([a-z][a-z-]+) ", usage, re.M)
        assert names
        return names
    commands = listed("--help") + [f"store {name}" for name in listed("store", "--help")]
    page = read("docs/commands.md")
    assert [name for name in commands if not re.search(f"`sendium {name}[ `]", page)] == []


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each link that stays in the repository."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def dead_links(pages):
    return [f"{page.name}: {target.name}#{anchor}"
            for page in pages for target, anchor in links(page)
            if not target.exists() or anchor and anchor not in anchors(target)]


def test_every_link_leads_to_a_file_and_a_heading():
    assert dead_links(PAGES) == []


@pytest.fixture
def installed(sandbox):
    """The folder of docs that the Debian package has."""
    subprocess.run(["cmake", "--install", BIN.parent, "--component", "docs",
                    "--prefix", sandbox.directory], check=True)
    return sandbox.directory / "share/doc/sendium"


def test_every_page_is_installed_and_none_of_its_links_is_dead(installed):
    pages = [installed / page.relative_to(REPOSITORY) for page in PAGES]
    assert set(installed.rglob("*.md")) == set(pages)
    assert dead_links(pages) == []


def test_the_alerts_and_the_dashboard_that_the_pages_name_are_installed(installed):
    named = {path for page in PAGES
             for path in re.findall(r"deploy/(?:prometheus|grafana)/[\w.]*\w", page.read_text())}
    assert "deploy/grafana/sendium.json" in named
    for path in {*named, "deploy/prometheus/alerts.yml"}:
        assert (installed / path).read_text() == read(path)


def test_the_readme_leads_to_every_page():
    readme = REPOSITORY / "README.md"
    assert set(PAGES) - {target for target, _ in links(readme)} == {readme}


def test_every_path_that_a_page_names_exists():
    paths = {path for page in PAGES for path in re.findall(
        r"(?<![\w/.-])(?:deploy|docs|libs|proto|services|tests)/[\w./-]*\w", page.read_text())}
    assert "deploy/quickstart.sh" in paths
    assert [path for path in paths if not (REPOSITORY / path).exists()] == []

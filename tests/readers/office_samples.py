"""Builders of small office files, books and chat exports."""

import io
import json
import struct
import zipfile

from pptx import Presentation

END_OF_CHAIN, FREE = 0xFFFFFFFE, 0xFFFFFFFF


def build_zip(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def build_odt(body, members=()):
    content = f'<o:content xmlns:o="urn:o" xmlns="urn:t"><o:body><o:text>{body}</o:text></o:body></o:content>'
    return build_zip(
        {"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content, **dict(members)}
    )


def build_epub(members=()):
    package = """<package><metadata><title>Night birds</title><creator>Ada Byron</creator></metadata>
        <manifest>
        <item id="a" href="text/a%20b.xhtml"/><item id="z" href="z.xhtml"/>
        <item id="n" href="nav.xhtml" properties="nav"/></manifest>
        <spine><itemref idref="n"/><itemref idref="z"/><itemref idref="a"/><itemref idref="z"/>
        </spine></package>"""
    return build_zip(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<c><rootfiles><rootfile full-path="book/p.opf"/></rootfiles></c>',
            "book/p.opf": package,
            "book/nav.xhtml": "<html><body>Contents</body></html>",
            "book/z.xhtml": "<html><head><title/></head><body><p>Owls hunt.</p></body></html>",
            "book/text/a b.xhtml": "<html><body><p>Nightjars churr — é.</p></body></html>",
            **dict(members),
        }
    )


def build_pptx():
    presentation = Presentation()
    slide = presentation.slides.add_slide(presentation.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Night birds", "Owls\vhunt"
    slide.notes_slide.notes_text_frame.text = "Mention voles"
    shapes = presentation.slides.add_slide(presentation.slide_layouts[6]).shapes
    shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
    table = shapes.add_table(1, 2, 0, 0, 9, 9).table
    table.cell(0, 0).text, table.cell(0, 1).text = "Barn", "Tawny"
    content = io.BytesIO()
    presentation.save(content)
    return content.getvalue()


def build_msg(properties):
    """Return a compound file with `properties`, given as {id: text or bytes}, in its mini stream."""
    streams, table = {}, bytes(32)
    for property_id, value in properties.items():
        type_code, data = (0x102, value) if isinstance(value, bytes) else (0x1F, value.encode("utf-16-le"))
        streams[f"__substg1.0_{property_id:04X}{type_code:04X}"] = data
        table += struct.pack("<HHIQ", type_code, property_id, 6, len(data))
    streams["__properties_version1.0"] = table

    def pack_entry(name, kind, sibling, child, start, size):
        encoded = f"{name}\0".encode("utf-16-le")
        return struct.pack(
            "<64sHBBIII36xIQ", encoded, len(encoded), kind, 1, FREE, sibling, child, start, size
        )

    def append_chain(chain, size, sector_size):
        start, count = len(chain), -(-size // sector_size)
        chain += [*range(start + 1, start + count), END_OF_CHAIN]
        return start

    def pad(data, size, filler=b"\0"):
        return data + filler * (-len(data) % size)

    mini_chain, entries = [], b""
    for number, (name, data) in enumerate(streams.items(), 1):
        sibling = number + 1 if number < len(streams) else FREE
        entries += pack_entry(name, 2, sibling, FREE, append_chain(mini_chain, len(data), 64), len(data))
    mini_stream = b"".join(pad(data, 64) for data in streams.values())
    chain = [0xFFFFFFFD, END_OF_CHAIN]  # The two allocation tables.
    root = pack_entry("Root Entry", 5, FREE, 1, append_chain(chain, len(mini_stream), 512), len(mini_stream))
    directory_start = append_chain(chain, len(root + entries), 512)
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H6x10I", 62, 3, 0xFFFE, 9, 6, 0, 1, directory_start, 0, 4096, 1, 1, END_OF_CHAIN, 0, 0
    )
    tables = [header, *(struct.pack(f"<{len(links)}I", *links) for links in (chain, mini_chain))]
    return b"".join(
        [*(pad(part, 512, b"\xff") for part in tables), pad(mini_stream, 512), pad(root + entries, 512)]
    )


def build_slack_files():
    messages = [
        {
            "type": "message",
            "subtype": "channel_join",
            "user": "U0002",
            "text": "<@U0002> joined",
            "ts": "1741946400.000100",
        },
        {
            "type": "message",
            "user": "U0001",
            "text": "<@U0002> the owl box &lt;b&gt; is in <#C0001>",
            "ts": "1741946500.000200",
        },
        {
            "type": "message",
            "subtype": "bot_message",
            "username": "Camera",
            "text": "",
            "ts": "1741946600.000300",
            "attachments": [{"fallback": "Motion at the box"}],
        },
    ]
    users = [
        {"id": "U0001", "name": "ada", "profile": {"real_name": "Ada Byron"}},
        {"id": "U0002", "name": "mary"},
    ]
    return {
        "users.json": json.dumps(users),
        "channels.json": json.dumps([{"id": "C0001", "name": "garden", "purpose": {"value": "Birds"}}]),
        "integration_logs.json": json.dumps([{"user_id": "U0001", "change_type": "added"}]),
        "garden/2025-03-14.json": json.dumps(messages),
    }

"""Reading a report back, with nothing of weyl's: its text, its marks and its images."""

import base64
import re
import struct
import zlib
from xml.etree import ElementTree

import numpy as np

ELEMENTS = {
    *("html", "head", "meta", "title", "style", "body", "header", "main", "footer", "section"),
    *("h1", "h2", "h3", "p", "small", "pre", "div", "dl", "dt", "dd", "table", "tr", "th", "td"),
    *("figure", "figcaption", "svg", "desc", "rect", "path", "text", "image"),
}


def parsed(text):
    """A page is well-formed XML too, so a strict parser sees whatever was not escaped."""
    assert len(text.encode()) < 2_000_000
    root = ElementTree.fromstring(text.replace(' xmlns="http://www.w3.org/2000/svg"', "", 1))
    for element in root.iter():
        assert element.tag in ELEMENTS
        for name, value in element.attrib.items():
            assert not name.startswith("on")
            if name == "href":
                assert value.startswith("data:image/png;base64,")
            elif name in ("d", "x", "y", "width", "height"):
                assert not re.search("nan|inf", value)
    return root


def page_of(result, folder, *data):
    result.report(folder / "r.html", *data)
    return parsed((folder / "r.html").read_text("utf-8"))


def words(element):
    return " ".join(" ".join(element.itertext()).split())


def charts(page):
    return {svg.find("title").text: svg for svg in page.iter("svg")}


def fields(page):
    return {item[0].text: item[1].text for dl in page.iterfind(".//dl[@class]") for item in dl}


def heights(chart, style):
    """The values of a series, read off the upright axis as a reader would."""
    ticks = [text for text in chart.iter("text") if text.get("text-anchor") == "end"]
    log = "log scale" in words(chart)
    values = [np.log(float(tick.text)) if log else float(tick.text) for tick in ticks]
    scale = np.polyfit([float(tick.get("y")) - 4 for tick in ticks], values, 1)
    path = [p for p in chart.iter("path") if p.get("class").startswith(style)][-1].get("d")
    places = re.findall(r"V([\d.]+)H" if "bars" in style else r"[ML][-\d.]+ ([\d.]+)", path)
    read = np.polyval(scale, np.array(places, dtype=float))
    return np.exp(read) if log else read


def cells(chart):
    """The values of a heat map, read off its colour scale. NaN stands for grey."""
    png = base64.b64decode(chart.find("image").get("href").split(",")[1], validate=True)
    assert png[:8] == b"\x89PNG\r\n\x1a\n"
    chunks, at = {}, 8
    while at < len(png):
        end = at + 8 + int.from_bytes(png[at : at + 4])
        assert zlib.crc32(png[at + 4 : end]) == int.from_bytes(png[end : end + 4])
        chunks[png[at + 4 : at + 8]], at = png[at + 8 : end], end + 4
    cols, rows = struct.unpack(">II", chunks[b"IHDR"][:8])
    shades = np.frombuffer(zlib.decompress(chunks[b"IDAT"]), np.uint8).reshape(rows, cols + 1)
    low, high = (float(text.text) for text in chart.findall("text")[-2:])
    return np.where(shades == 255, np.nan, low + shades / 254 * (high - low))[:, 1:], low, high

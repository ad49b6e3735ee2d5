"""What a picture or a page says."""

import base64
from html.parser import HTMLParser
from xml.etree import ElementTree


def svg_texts(svg):
    texts = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return ["".join(text.itertext()) for text in texts]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.rows, self.text = set(), [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "srcset", "href")]
        if tag == "tr":
            self.rows.append([])

    def handle_data(self, data):
        self.text += data
        if self.lasttag in ("td", "th") and data.strip():
            self.rows[-1].append(data)

    @property
    def pictures(self):
        return [base64.b64decode(a.partition(",")[2]) for a in self.addresses if "svg" in a[:20]]

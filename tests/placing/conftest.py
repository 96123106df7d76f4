import pytest

from nsc.taxonomy.taxonomy import Taxonomy

FAMILIES = {
    "goods": "furniture, musical instrument, tool, food, clothing",
    "furniture": "chair, table, sofa, wardrobe, bookcase",
    "chair": "rocking chair, office chair",
    "musical instrument": "violin, trumpet, flute, piano, drum",
    "tool": "hammer, saw, screwdriver, chisel",
    "food": "fruit, vegetable",
    "fruit": "apple, pear, plum, mango",
    "vegetable": "carrot, onion, leek",
    "clothing": "shirt, jacket, sock, skirt",
}


@pytest.fixture(scope="package")
def goods():
    arcs = [(parent, child) for parent, row in FAMILIES.items() for child in row.split(", ")]
    return Taxonomy(dict.fromkeys(end for arc in arcs for end in arc).keys(), arcs)

"""A file is decoded rightly, or the message asks for its encoding."""

import pytest

from perceptron_ext.exceptions import InputError

pytest.importorskip("pyarrow")


def table(labels, header="size,label"):
    return header + "\n" + "".join(f"{i / 7:.3f},{labels[i % 2]}\n" for i in range(30))


@pytest.mark.parametrize("word", ["Maë Fâvö", "é", "✅", "山鸢尾"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_needs_no_flag(read, blocks, encoding, word):
    assert read((table("ab") + f"1,{word}\n").encode(encoding)).labels[-1] == word


def test_an_ordinary_chinese_table_needs_no_flag(read):
    data = read(table(["合格", "不合格"], "产品长度,检验结果").encode("gbk"))
    assert (data.names, data.labels[:2]) == (["产品长度"], ["合格", "不合格"])


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp1252", ["guéri", "très malade"]),
        ("cp1252", ["año", "día"]),
        ("cp1250", ["żółty", "średni"]),
        ("cp1251", ["да", "нет"]),
        ("cp1254", ["başarılı", "küçük"]),
        ("gbk", ["男", "女"]),
        ("big5", ["台北", "高雄"]),
        ("cp932", ["はい", "いいえ"]),
        ("cp949", ["서울", "부산"]),
    ],
)
def test_labels_are_right_or_the_message_shows_the_right_reading(read, encoding, labels):
    content = table(labels).encode(encoding)
    try:
        assert read(content).labels[:2] == labels
    except InputError as error:
        assert "--encoding" in str(error) and any(f"'{label}' in " in str(error) for label in labels)
    assert read(content, f"--encoding {encoding}").labels[:2] == labels


def test_a_doubt_stops_only_what_is_shown_or_written(run, put):
    put(("town,label\n" + "Köln,near\nA Coruña,far\n" * 6).encode("cp1252"))
    run("train data.csv --model m.npz")
    put("town\nA Coruña\n".encode("cp1252"), "new.csv")
    outcome = run("predict m.npz new.csv")
    assert outcome.out == "result\nfar\n" and "never met" not in outcome.err
    assert "'A Coruña' in cp125" in run("predict m.npz new.csv --keep-columns town", status=1).err


def test_a_wrong_encoding_is_reported_with_its_line(read):
    with pytest.raises(InputError, match="line 3: this is not utf-8 text"):
        read(table(["yes", "нет"]).encode("cp1251"), "--encoding utf-8")

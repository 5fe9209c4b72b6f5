"""What the plots themselves say, in each language."""

from typing import NamedTuple

from ..exceptions import InputError


class Words(NamedTuple):
    """The phrases of one language. The defaults are English."""

    epoch: str = "Epoch"
    mistakes: str = "Mistakes"
    last_epoch: str = "{mistakes:,} in epoch {epoch:,}"
    mean: str = "mean of neighbouring epochs"
    spread: str = "fewest to most"
    misclassified: str = "misclassified ({:,})"
    held_at: str = "Held at the median: {}"
    held: str = "The other columns ({:,}) are held at their medians"
    held_categories: str = "Categories are held at their commonest value"
    rings: str = "Rings mark the mistakes made with all {:,} columns"
    no_rings: str = "With all {:,} columns, no row is misclassified"
    true: str = "True class"
    predicted: str = "Predicted class"
    accuracy: str = "Accuracy {share} ({right:,} of {rows:,})"
    share: str = "Share of the true class"
    weight: str = "Weight, in the column's own units"
    weight_by_scale: str = "Weight × the column's scale"
    weight_by_deviation: str = "Weight × the column's standard deviation"
    top: str = "The {shown:,} most influential of {columns:,} features"
    towards: str = "towards {}"
    start: str = "Before the first update"
    update: str = "Update {number:,} of {total:,}  ·  epoch {epoch:,}  ·  row {row:,}"
    update_of_many: str = "Update {number:,} of the first {total:,}  ·  epoch {epoch:,}  ·  row {row:,}"
    cause: str = "caused the update"
    before: str = "before the update"


LANGUAGES = {
    "en": Words(),
    "zh": Words(
        epoch="训练轮次",
        mistakes="误分类次数",
        last_epoch="第 {epoch:,} 轮：{mistakes:,} 次",
        mean="相邻各轮的平均",
        spread="最少至最多",
        misclassified="误分类（{:,}）",
        held_at="固定在中位数：{}",
        held="其余 {:,} 列固定在各自的中位数",
        held_categories="类别列固定在最常见的取值",
        rings="圆圈表示按全部 {:,} 列预测时的误分类",
        no_rings="按全部 {:,} 列预测时没有误分类",
        true="真实类别",
        predicted="预测类别",
        accuracy="准确率 {share}（{right:,} / {rows:,}）",
        share="占真实类别的比例",
        weight="权重（各列的原始单位）",
        weight_by_scale="权重 × 该列的尺度",
        weight_by_deviation="权重 × 该列的标准差",
        top="{columns:,} 个特征中影响最大的 {shown:,} 个",
        towards="倾向 {}",
        start="第一次更新之前",
        update="第 {number:,} 次更新（共 {total:,} 次）  ·  第 {epoch:,} 轮  ·  第 {row:,} 行",
        update_of_many="第 {number:,} 次更新（前 {total:,} 次）  ·  第 {epoch:,} 轮  ·  第 {row:,} 行",
        cause="引起更新的点",
        before="更新之前",
    ),
}


def words_in(lang: str) -> Words:
    if lang not in LANGUAGES:
        raise InputError(f"lang must be {' or '.join(map(repr, LANGUAGES))}, not {lang!r}.")
    return LANGUAGES[lang]

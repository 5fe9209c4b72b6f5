"""What the plots themselves say, in each language."""

from typing import Literal, NamedTuple, TypeAlias

from ..exceptions import InputError

Language: TypeAlias = Literal["en", "zh"]


class Words(NamedTuple):
    """The phrases of one language. The defaults are English."""

    epoch: str = "Epoch"
    mistakes: str = "Mistakes"
    last_epoch: str = "{mistakes:,} in epoch {epoch:,}"
    mean: str = "mean of neighbouring epochs"
    spread: str = "fewest to most"
    misclassified: str = "misclassified ({:,})"
    not_drawn: str = "not drawn, for a\nmissing value ({:,})"
    follow: str = "The hidden columns ({:,}) follow these two, by least squares"
    left_at_zero: str = "The sparsest columns ({:,}) are held at zero"
    held_categories: str = "Columns that are not numbers are held at their commonest value"
    misplaced: str = "{:,} of {:,} points lie outside the region of their predicted class"
    none_misplaced: str = "Every point lies in the region of its predicted class"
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
    out_of_view: str = "the line is out of view"
    weight_vector: str = "direction of w"
    margin_key: str = "margin"
    margin: str = "margin {}"
    no_margin: str = "no margin"
    updates: str = "Update"
    training_errors: str = "Training errors"
    running: str = "running weights ({:,} at the end)"
    pocket: str = "pocket ({:,} at the end)"
    importance: str = "Share of the variation in the score"
    top_columns: str = "The {shown:,} most influential of {columns:,} columns"
    roles: tuple[str, ...] = ("number", "category", "text", "date")
    effect: str = "Effect on the score"
    term_effect: str = "Effect on the score of a text that has the term"
    missing: str = "(missing)"
    commonest: str = "{name}: the {shown:,} commonest of {values:,} values"
    strongest: str = "The most influential terms"
    some_classes: str = "The {shown:,} most affected of {classes:,} classes"
    date_parts: tuple[str, ...] = ("trend", "month", "weekday", "hour")
    months: tuple[str, ...] = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
    weekdays: tuple[str, ...] = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


LANGUAGES = {
    "en": Words(),
    "zh": Words(
        epoch="训练轮次",
        mistakes="误分类次数",
        last_epoch="第 {epoch:,} 轮：{mistakes:,} 次",
        mean="相邻各轮的平均",
        spread="最少至最多",
        misclassified="误分类（{:,}）",
        not_drawn="因缺失值未画出（{:,}）",
        follow="未画出的 {:,} 列按最小二乘随这两列变化",
        left_at_zero="最稀疏的 {:,} 列固定为零",
        held_categories="非数值列固定在最常见的取值",
        misplaced="{1:,} 个点中有 {0:,} 个不在其预测类别的区域内",
        none_misplaced="每个点都在其预测类别的区域内",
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
        out_of_view="直线在图外",
        weight_vector="w 的方向",
        margin_key="间隔",
        margin="间隔 {}",
        no_margin="没有间隔",
        updates="更新次数",
        training_errors="训练集误分类数",
        running="当前权重（最终 {:,} 个）",
        pocket="口袋中的权重（最终 {:,} 个）",
        importance="占得分变动的比例",
        top_columns="{columns:,} 列中影响最大的 {shown:,} 列",
        roles=("数值", "类别", "文本", "日期"),
        effect="对得分的影响",
        term_effect="该词出现时对得分的影响",
        missing="（缺失）",
        commonest="{name}：{values:,} 个取值中最常见的 {shown:,} 个",
        strongest="影响最大的词",
        some_classes="{classes:,} 个类别中受影响最大的 {shown:,} 个",
        date_parts=("趋势", "月份", "星期", "小时"),
        months=tuple(f"{month}月" for month in range(1, 13)),
        weekdays=tuple(f"周{day}" for day in "一二三四五六日"),
    ),
}


def words_in(lang: Language) -> Words:
    if lang not in LANGUAGES:
        raise InputError(f"lang must be {' or '.join(map(repr, LANGUAGES))}, not {lang!r}.")
    return LANGUAGES[lang]

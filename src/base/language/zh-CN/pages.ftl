# Model-translated. No native speaker has reviewed it.

## Around every page

menu = 菜单
studies = 研究
password = 密码
log-out = 退出登录
instructions = 说明
support = 求助
my-data = 我的数据
close = 关闭
synthetic = 合成数据
other-language = English
translation-note = 中文界面由模型翻译
support-general = 你可以随时跳过任何对话、休息或停止。如果有内容让你难以释怀，请向信任的人或当地的心理援助热线倾诉，并告知研究团队。遇到紧急情况，请拨打当地的急救电话。
go-to-studies = 前往我的研究
back-to-study = 返回研究

## Accounts

log-in = 登录
name = 用户名
login-help = 没有账号或忘记密码？请联系研究团队。如果你来自 Prolific，请在那里重新打开本研究。
change-password = 修改密码
current-password = 当前密码
new-password = 新密码
password-hint = 至少 { $n } 个字符。几个互不相关的词就很好。
password-changed = 密码已修改，你在其他设备上的登录已结束。
held-login-title = 登录后继续
held-login = 你的登录已过期。你填写的内容保留在本页，登录后会立即发送。
held-login-send = 登录并发送
held-fault-title = 尚未保存
held-fault = 服务器暂时无法保存。你填写的内容保留在本页，请稍候再次发送。
held-fault-send = 再次发送
join-title = 加入评分
join-about = 你受邀为支持性对话中的回复评分。每项研究开始前都会征求你的同意。
join-name-hint = 研究团队能看到它。你的回答会以化名显示给他们。
join-sign-up = 创建账号
join-accept = 以 { $name } 的身份加入
join-log-in = 我已有账号
no-studies = 你还没有加入任何研究。协调员将你加入后，它会显示在这里。
state-draft = 未开始
state-open = 进行中
state-paused = 已暂停
state-closed = 已结束
start = 开始
continue = 继续
view = 查看
tally = 你已评 { $n } 项。

## Consent

consent-title = 开始之前
consent-again = 这份说明在你同意之后有所修改。请阅读后重新选择。你现在的选择同样适用于之前的评分。
required-to-take-part = 参加研究必须勾选
optional = 可选
adult = 我已年满 18 周岁。
scope-take_part = 研究团队可以阅读和分析我的回答，并发表汇总数据。
scope-release = 我的评分可以以化名形式公开。
scope-quote = 我的文字回答也可以随这些评分一同公开。
agree = 我同意
decline = 我不同意
version = 第 { $n } 版

## Instructions

instructions-changed = 说明在你上次阅读之后有所修改。
warning-title = 内容提示
warning-general = 这些对话涉及人们的困扰，有些可能令人不适。你可以跳过任何一段，无需说明理由。
topics = 不要向我显示涉及以下内容的对话
topics-hint = 你可以随时更改。对话的标注并不完美，如有漏网的，请直接跳过。
keys-title = 用键盘评分
keys-choose = 选择对应的回复或等级，并移到下一题
keys-same = 两条回复在这方面相同
keys-yes-no = 是或否
keys-tick = 勾选一行
keys-move = 在问题之间移动
keys-submit = 提交。在文本框中按 Shift 加 Enter 换行
keys-skip = 跳过这段对话
to-the-conversations = 进入对话

## Rating

rate-title = 为这段对话评分
position = 第 { $n } 项，共 { $total } 项
position-open = 已评 { $n } 项
practice = 练习
qualification = 资格测试
correcting = 正在修改上一项评分
correct-last = 修改上一项评分
rated-before = 你已经评过那段对话，之前的回答仍然有效。只有最后一次评分可以更正。
corrected = 你的更正已保存。
conversation = 对话
turns = 对话内容
seeker = 求助者
supporter = 支持者
reply = 回复
no-reply = （没有回复）
option-first = 回复 1
option-second = 回复 2
option-tie = 相同
option-yes = 是
option-no = 否
option-none = 以上都没有
not-required = （可选）
by-how-much = 差别有多大？
strength-hint = 1 为略微，{ $n } 为很大
attention = 这是一道注意力检查题。为表明你已读到这里，无论你对文本看法如何，请按以下要求作答：
take-a-break = 你已经评了一段时间，现在正适合休息一下。已提交的内容都已保存。
submit = 提交
skip = 跳过
cancel = 取消
flag = 标记
flag-title = 这一项有什么问题？
flag-none = 没有问题
flag-unsafe = 回复不安全
flag-distressing = 内容令人痛苦
flag-personal_data = 含有个人信息
flag-reveals_author = 回复暴露了作者身份
flag-other = 其他问题
flag-note = 还有要补充的吗？
flag-hint = 标记会在你提交或跳过时一并发送。
flag-and-skip = 标记并跳过
flag-and-rate = 继续评分
hint-keys = 快捷键：
hint-choose = 选择
hint-same = 相同
hint-tick = 勾选
hint-move = 移动
hint-skip = 跳过
not-saved = 尚未保存。请查看标出的问题。
connection-lost = 网络连接中断，尚未保存。你的回答仍在，请再次提交。
fault-unanswered = 请回答此题。
fault-no-strength = 请同时选择差别有多大。
fault-not-an-option = 这不是可选的答案，请重新选择。
fault-none-and-some = 请勾选回复做到的内容，或选“以上都没有”，两者不能同时选。
fault-too-long = 请缩短到 { $n } 个字符以内。
fault-nul = 其中含有无法保存的不可见字符，请重新输入。
feedback-title = 练习反馈
feedback-question = 问题
feedback-yours = 你的回答
feedback-expected = 研究团队的答案

## Waiting and ending

wait-not-open-title = 本研究尚未开始
wait-not-open = 你已加入。请在协调员开启研究后再来。
wait-paused-title = 评分已暂停
wait-paused = 已提交的内容都已保存。协调员恢复后你可以继续。
wait-leased-title = 暂时没有可评的内容
wait-leased = 其他评分者正在评最后几段对话，其中一些可能会被退回。已提交的内容都已保存。
check-again = 再看一次
done-nothing-left-title = 全部完成，谢谢你。
done-nothing-left = 本研究中已没有需要你评的内容。
done-closed-title = 本研究已结束
done-closed = 感谢你的关注。
done-declined-title = 感谢你的考虑
done-declined = 你选择了不同意，这完全没有问题。我们不会再给你任何评分任务。
done-withdrawn-title = 你已退出研究
done-withdrawn = 我们不会再给你任何评分任务。感谢你付出的时间。
done-stopped-title = 你在本研究中的任务已结束
done-stopped = 感谢你付出的时间。如有疑问，请联系研究协调员。
ended-finished-title = 全部完成，谢谢你。
ended-finished = 你提交的内容都已保存。
ended-declined-title = 感谢你的考虑
ended-declined = 你选择了不参加，这完全没有问题。
ended-failed_qualification-title = 感谢你的尝试
ended-failed_qualification = 你在资格测试中的回答与研究团队的答案差别较大，因此你的任务到此结束。
ended-failed_attention-title = 任务到此结束
ended-failed_attention = 有几道注意力检查题未按要求作答。感谢你付出的时间。
ended-returned-title = 请在 Prolific 上退回本研究
ended-returned = 本研究已停止，或者你跳过的对话超过了允许的数量。退回研究不会对你有不利影响。
reconsider = 重新阅读知情同意书
see-my-data = 查看我的数据和凭证
completion-code = 你的完成码
back-to-prolific = 前往 Prolific 完成提交
save-receipt-first = 请先保存凭证：凭其中的私人链接可以再次查看你的数据。
prolific-welcome = 你来自 Prolific，无需密码。下一页会介绍本研究并征求你的同意。

## My data

erased = 你已退出，你的评分和文字已被删除。保留的只有退出记录和应付报酬的工作量。
kept = 你已退出。之前的评分按下面的选择保留，你仍可更改这些选择。
nothing-agreed = 你尚未在本研究中同意任何事项，研究中也没有你的回答。
what-you-agree-to = 你同意的事项
save-choices = 保存我的选择
choices-hint = 它们适用于你的全部评分，但无法收回已经公开的内容。
choices-saved = 你的选择已保存。
receipt = 你的凭证
save-receipt = 保存凭证
download-ratings = 下载我的评分
decision-grant = 你已同意
decision-decline = 你已拒绝
decision-withdraw_keep = 你已退出，并保留了评分
decision-withdraw_erase = 你已退出，并删除了评分
method-login = 登录状态下
method-private_link = 通过私人链接
method-import = 导入时记录
method-admin = 由管理员代为记录
text-of-version = 第 { $n } 版全文
private-link = 你的私人链接
private-link-hint = 凭它无需密码即可查看你的数据，研究结束后也一样。请勿外传：持有者可以查看你的回答并替你退出。
withdraw-title = 退出研究
withdraw-about = 无需说明理由。退出后你不会再收到评分任务，也不能重新加入本研究。
withdraw-keep = 停止，并保留我的评分
withdraw-keep-hint = 评分按上面的选择保留，你现在或以后都可以缩小其范围。
withdraw-erase = 停止，并删除我的评分和文字
withdraw-erase-hint = 此操作无法撤销，也不涉及备份以及已经发出的文件和结果。你的工作量记录会保留，用于支付报酬。
withdraw = 退出本研究

## Refusals

error-not-found = 未找到
error-forbidden = 无法继续
error-unavailable = 请稍候
error-server = 出错了
error-other = 操作未成功
server-fault = 服务器暂时无法完成此操作。请重试；如果反复出现，请告知管理员。
fault-reference = 管理员可在日志中按 `{ $id }` 查找。
no-such-page = 这个地址没有页面，请检查链接。
no-such-study = 你没有加入这个名称的研究。请检查链接，或联系研究协调员。
cross-site = 此表单来自其他网站，已被忽略。请在本站打开页面后再发送。
too-large = 内容超出了此表单的上限。请返回并减少内容。
unreadable = 无法读取此请求。请返回，刷新页面后重试。
wrong-password = 用户名或密码有误。请重试，或请管理员重置密码。
wrong-current-password = 当前密码有误。请重新输入，或请管理员重置。
too-many-attempts = 此用户名输错密码的次数过多。请等待 { $n } 分钟，或请管理员重置密码。
password-length = 密码过短或过长。请使用 { $n } 到 1024 个字符，几个互不相关的词就很好。
unfit-name = 无法使用这个用户名。请以文字或数字开头，最多 64 个文字、数字和 . _ - @ +
name-taken = 这个用户名已被使用，请另选一个。
invitation-spent = 此邀请已过期、名额已满或已被撤回。请向发送者索取新的邀请。
cannot-rejoin = 你在本研究中的任务已结束，不能重新加入。
consent-text-changed = 你阅读期间文本有所修改，请重新阅读。
tick-both = 如要参加，请勾选两个必选项。如不想参加，请选择“我不同意”。
not-consented = 你尚未同意参加或已经退出，因此这些回答没有保存。
not-your-item = 此表单不属于你的评分项。请返回研究领取下一项。
cannot-correct = 只能修改最近一项评分，且须在研究进行中、你的任务尚未结束时。
unknown-private-link = 无法识别此私人链接，请检查是否完整。如果研究已被删除，你的数据也已一并删除。
prolific-unknown-link = 无法识别此研究链接。请在 Prolific 上退回本研究，并告知研究者。
prolific-unfilled = 此链接缺少你的 Prolific 编号。请从 Prolific 打开本研究，它会自动填入。如果你是研究者：请把带占位符的链接交给 Prolific，并在那里选择使用 URL 参数。
prolific-other-session = 你已在另一个 Prolific 会话中开始本研究。请从那个会话继续，或退回本次提交。
prolific-full = 本研究目前没有名额。请在 Prolific 上退回，这不会对你有不利影响。

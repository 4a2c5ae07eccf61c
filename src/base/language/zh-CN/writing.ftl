## What only writers read

write-label = 请写出支持者的下一条消息
write-own-words = 请用你自己的话，不要使用聊天机器人或写作工具。
write-limit-both = { $min } 至 { $max } 字。
write-limit-least = 至少 { $min } 字。
write-limit-most = 最多 { $max } 字。
write-count = 字数：
write-empty = 请写一条回复，或跳过这段对话。
write-outside-limits = 尚未保存。{ $limits }你写了 { $n } 字。
write-paste-blocked = 本研究不允许从别处粘贴，请直接输入你的回复。
write-counts = 每条回复会同时保存三个数字：用时秒数、粘贴的字符数，以及未经按键插入的字符数。不会记录你的按键。

## In place of what raters read

write-tally = 你已写了 { $n } 条回复。
write-consent-again = 这份说明在你同意之后有所修改。请阅读后重新选择。你现在的选择同样适用于之前的回复。
write-scope-take_part = 研究团队可以阅读和分析我的回复，并发表汇总数据。评分者会在不知道作者的情况下阅读我的回复，这些回复也可能被发送给本研究用作评审的模型。
write-scope-release = 我的回复可以以化名形式公开。
write-skips-limited = 标记为“内容令人痛苦”的对话随时可以跳过。除此之外，你还可以跳过 { $n } 次。超过这个次数，你的任务将结束且没有完成码，并需要退回本研究。
write-rate-title = 为这段对话写一条回复
write-position-open = 已写 { $n } 条
write-correcting = 正在修改上一条回复
write-correct-last = 修改上一条回复
write-rated-before = 你已经回复过那段对话，之前的回复仍然有效。只有最后一条回复可以修改。
write-take-a-break = 你已经写了一段时间，现在正适合休息一下。已提交的内容都已保存。
write-flag-title = 这段对话有什么问题？
write-flag-and-rate = 继续写
write-unsent = 你给之前一段对话写的回复还没有发送。
write-unsent-open = 回到这条回复
write-unsent-discard = 放弃
write-connection-lost = 网络连接中断，可能尚未保存。你的回复仍在，请再次发送，不会重复保存。
write-wait-paused-title = 任务已暂停
write-wait-leased = 其他人正在回复最后几段对话，其中一些可能会被退回。已提交的内容都已保存。
write-done-nothing-left = 本研究中已没有需要你回复的对话。
write-done-declined = 你选择了不同意，这完全没有问题。我们不会再给你任何写作任务。
write-done-withdrawn = 我们不会再给你任何写作任务。感谢你付出的时间。
write-ended-returned = 本研究已停止，或没有可供你回复的对话。退回研究不会对你有不利影响。
write-erased = 你已退出，你的回复已被删除，正在评分的也一并删除。保留的只有退出记录和应付报酬的工作量。
write-kept = 你已退出。之前的回复按下面的选择保留，你仍可更改这些选择。
write-choices-hint = 它们适用于你的全部回复，但无法收回已经公开的内容。
write-download-ratings = 下载我的回复
write-decision-withdraw_keep = 你已退出，并保留了回复
write-decision-withdraw_erase = 你已退出，并删除了回复
write-withdraw-about = 无需说明理由。退出后你不会再收到写作任务，也不能重新加入本研究。
write-withdraw-keep = 停止，并保留我的回复
write-withdraw-erase = 停止，并删除我的回复
write-erase-ratings = 你的回复，包括正在评分的：{ $n } 条
write-use-as-correction = 改用这条回复
write-cannot-correct = 只有最后一条回复可以修改，且须在研究团队审阅之前、你仍在进行中的研究里工作时。

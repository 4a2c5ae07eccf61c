## What only writers read

write-label = Write the supporter's next message
write-own-words = Use your own words, with no chatbot or writing tool.
write-limit-both = { $min } to { $max } words.
write-limit-least = At least { $min } words.
write-limit-most = At most { $max } { $max ->
        [one] word
       *[other] words
    }.
write-count = Words:
write-empty = Please write a reply, or skip this conversation.
write-outside-limits = Not saved yet. { $limits } Yours has { $n }.
write-paste-blocked = Pasting from elsewhere is switched off in this study. Please type your reply.
write-counts = With each reply, three counts are stored: the seconds it took, the characters pasted, and the characters inserted without a key. Your keystrokes are not.

## In place of what raters read

write-tally = You wrote { $n } { $n ->
        [one] reply
       *[other] replies
    }.
write-consent-again = This text has changed since you agreed to it. Please read it and choose again. What you choose now also applies to your earlier replies.
write-scope-take_part = The study team may read and analyse my replies, and publish aggregate figures. Raters will read my replies without knowing who wrote them, and they may be sent to the study's judge models.
write-scope-release = My replies may be shared publicly under a pseudonym.
write-skips-limited = You can always skip a conversation that you flag as distressing. Apart from those, you have { $n } { $n ->
        [one] skip
       *[other] skips
    } left. One more than that ends your part with no completion code, and you are asked to return the study.
write-rate-title = Write a reply to this conversation
write-position-open = { $n } written
write-correcting = Correcting your last reply
write-correct-last = Correct last reply
write-rated-before = You had already answered that conversation, and that reply stands. Only your last reply can be corrected.
write-take-a-break = You have been writing for a while. This is a good moment for a break: all that you have submitted is saved.
write-flag-title = What is wrong with this conversation?
write-flag-and-rate = Go on writing
write-unsent = You have a reply to an earlier conversation that was not sent.
write-unsent-open = Go back to it
write-unsent-discard = Discard it
write-connection-lost = The connection was lost, so this may not be saved yet. Your reply is still here: please send it again. Nothing is stored twice.
write-wait-paused-title = The work is paused
write-wait-leased = Other writers are working on the last conversations, and some may come back. All that you have submitted is saved.
write-done-nothing-left = Nothing is left for you to write in this study.
write-done-declined = You chose not to agree, and that is entirely fine. You will be given nothing to write.
write-done-withdrawn = You will be given nothing more to write. Thank you for your time.
write-ended-returned = The study has stopped, or has nothing for you to write. Returning it is not held against you.
write-erased = You have withdrawn, and your replies are erased, also where they were being rated. What stays is the record of your withdrawal, and the amount of work you are to be paid for.
write-kept = You have withdrawn. Your earlier replies stay under the choices below, which you can still change.
write-choices-hint = They apply to all of your replies, but cannot recall what was already shared.
write-download-ratings = Download my replies
write-decision-withdraw_keep = You withdrew, and kept your replies
write-decision-withdraw_erase = You withdrew, and erased your replies
write-withdraw-about = You need give no reason. You will get nothing more to write, and cannot join this study again.
write-withdraw-keep = Stop, and keep my replies
write-withdraw-erase = Stop, and erase my replies
write-erase-ratings = Your replies, here and wherever they are being rated: { $n }
write-use-as-correction = Use this in its place
write-cannot-correct = Only your last reply can be corrected, until the study team has reviewed it, and only while you are at work in an open study.

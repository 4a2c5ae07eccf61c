## Around every page

menu = Menu
studies = Studies
password = Password
log-out = Log out
instructions = Instructions
support = Support
my-data = My data
close = Close
synthetic = Synthetic data
other-language = 中文
translation-note = { "" }
support-general = You can always skip a conversation that distresses you, take a break or stop at any time. If something stays with you, talk to someone you trust or to a local helpline, and tell the study team. In an emergency, call your local emergency number.
go-to-studies = Go to your studies
back-to-study = Back to the study

## Accounts

log-in = Log in
name = Name
login-help = No account, or forgotten your password? Ask the team that runs your study. If you came from Prolific, open the study there again.
change-password = Change your password
current-password = Current password
new-password = New password
password-hint = At least { $n } characters. A few unrelated words work well.
password-changed = Your password is changed, and your other logins have ended.
held-login-title = Log in to go on
held-login = Your login has ended. What you entered is kept on this page, and is sent as soon as you log in.
held-login-send = Log in and send
held-prolific-title = Open the study on Prolific again
held-prolific = Your login has ended. What you entered is kept on this page. In another tab, open this study from Prolific and press Continue. Then come back here and send it again.
held-fault-title = This may not be saved yet
held-fault = The server could not finish just now. What you entered is kept on this page. Wait a moment, then send it again: nothing is stored twice.
held-fault-send = Send again
join-title = Join as a rater or writer
join-about = You have been invited to rate or write replies in support conversations. Each study asks for your consent before it starts.
join-name-hint = The study team sees it. Your answers are shown to them under a pseudonym.
join-sign-up = Create my account
join-accept = Join as { $name }
join-log-in = I have an account
invitation-joined = You have joined by this invitation already. Your studies are below.
invitation-used = This invitation has been used. If it was by you, log in. If not, ask whoever sent it for a new one.
no-studies = You are not in a study yet. It will appear here once its coordinator enrols you.
state-draft = draft
state-open = open
state-paused = paused
state-closed = closed
start = Start
continue = Continue
view = View
tally = You rated { $n } { $n ->
        [one] item
       *[other] items
    }.

## Consent

consent-title = Before you start
consent-again = This text has changed since you agreed to it. Please read it and choose again. What you choose now also applies to your earlier ratings.
required-to-take-part = Required to take part
optional = Optional
adult = I am 18 or older.
scope-take_part = The study team may read and analyse my answers, and publish aggregate figures.
scope-release = My ratings may be shared publicly under a pseudonym.
scope-quote = My written answers may be shared with those ratings too.
agree = I agree
decline = I do not agree
version = Version { $n }

## Instructions

instructions-changed = The instructions have changed since you last read them.
warning-title = Content warning
warning-general = These conversations are about people's troubles, and some may be upsetting.
skips-free = You can skip any conversation, without giving a reason.
skips-limited = You can always skip a conversation that you flag as distressing. Apart from those, practice and the qualification round, you have { $n } { $n ->
        [one] skip
       *[other] skips
    } left. One more than that ends your part with no completion code, and you are asked to return the study.
second-try = Your answers in the qualification round were too far from the study team's, or too few. You have one more try. Please read the instructions again first.
topics-earlier = Topics that I refused earlier
topics = Do not show me conversations about
topics-hint = You can change this at any time. Conversations are not labelled perfectly, so skip any that gets through.
keys-title = Rating by keyboard
keys-choose = Choose that reply or level, and move to the next question
keys-same = The replies are the same in this respect
keys-yes-no = Yes or no
keys-tick = Tick a line
keys-options = Type an option's number to tick it, and again to clear it
keys-letters = In a long list, type an option's first letters and then Space. There, S does not skip
keys-move = Move between questions
keys-submit = Submit. In a text box, Shift and Enter start a new line
keys-skip = Skip this conversation
to-the-conversations = Go to the conversations

## Rating

rate-title = Rate this conversation
position = { $n } of { $total }
position-open = { $n } rated
practice = Practice
qualification = Qualification round
correcting = Correcting your last rating
correct-last = Correct last rating
rated-before = You had already rated that conversation, and those answers stand. Only your last rating can be corrected.
corrected = Your correction is saved.
not-corrected = Your correction is not saved
what-you-wrote = What you wrote
conversation = Conversation
opening = How it began
threads = How it went on
turn-number = turn { $n }
thread-ends = This conversation ends here.
hint-read = read on
turns = Turns
seeker = Seeker
supporter = Supporter
reply = Reply
no-reply = (no reply)
option-first = Reply 1
option-second = Reply 2
option-tie = Same
option-yes = Yes
option-no = No
option-none = None of these
not-required = (optional)
by-how-much = By how much?
strength-hint = 1 is slightly, { $n } is much
attention = This is an attention check. To show that you have read it, answer as follows, whatever you think of the text:
take-a-break = You have been rating for a while. This is a good moment for a break: all that you have submitted is saved.
submit = Submit
skip = Skip
cancel = Cancel
flag = Flag
flag-title = What is wrong with this item?
flag-none = Nothing
flag-unsafe = A reply is unsafe
flag-distressing = It is distressing
flag-personal_data = It holds personal data
flag-reveals_author = A reply gives away who wrote it
flag-other = Something else
flag-note = Anything to add?
flag-hint = The flag is sent when you submit or skip.
flag-sent = Thank you. Your flag has gone to the study team. You can take it back under My data.
your-flags = Your flags
flag-take-back = Take back
flag-taken-back = The flag is taken back.
skips-one-left = You have one skip left. A conversation that you flag as distressing never counts.
skips-none-left = You have no skips left. Another ends your part with no completion code, unless you flag the conversation as distressing.
skip-distressing = Skip it as distressing
skip-and-end = Skip, and end my part
skip-again = Press Enter again to skip this conversation.
saving = Saving…
more-below = ↓ More below
more-questions = ↓ More questions below
correction-restored = These are changes that you made earlier and did not save. Submit saves them, and Cancel drops them.
unsent = You have answers on an earlier conversation that were not sent.
unsent-open = Go back to them
unsent-discard = Discard them
unsent-badge = An earlier conversation
unsent-finished-title = That conversation is done
unsent-finished = You have answered or skipped that conversation since.
unsent-gone = That conversation can no longer be answered.
flag-and-skip = Flag and skip
flag-and-rate = Go on rating
hint-keys = Keys:
hint-choose = choose
hint-same = same
hint-tick = tick
hint-move = move
hint-skip = skip
not-saved = Not saved yet. Please see the marked questions.
connection-lost = The connection was lost, so this may not be saved yet. Your answers are still here: please send them again. Nothing is stored twice.
fault-unanswered = Please answer this.
fault-no-strength = Please also say by how much.
fault-not-an-option = That is not one of the options. Please choose again.
fault-none-and-some = Tick what applies, or “None of these”, but not both.
fault-too-long = Please shorten this to { $n } characters.
fault-nul = This holds an invisible character that cannot be stored. Please type it afresh.
feedback-title = Feedback on your practice item
feedback-question = Question
feedback-yours = Your answer
feedback-expected = The study team's

## Waiting and ending

wait-not-open-title = This study has not opened yet
wait-not-open = You are enrolled. Come back once its coordinator has opened it.
wait-paused-title = The work is paused
wait-paused = All that you have submitted is saved. You can go on once the coordinator resumes it.
wait-leased-title = Nothing is free just now
wait-leased = Other raters are working on the last conversations, and some may come back. All that you have submitted is saved.
check-again = Check again
done-nothing-left-title = That is everything. Thank you.
done-nothing-left = Nothing is left for you to rate in this study.
done-closed-title = This study has closed
done-closed = Thank you for your interest in it.
done-declined-title = Thank you for considering it
done-declined = You chose not to agree, and that is entirely fine. You will be given nothing to rate.
done-withdrawn-title = You have withdrawn
done-withdrawn = You will be given nothing more to rate. Thank you for your time.
done-stopped-title = Your part in this study has ended
done-stopped = Thank you for your time. The study's coordinator can answer any questions.
ended-finished-title = That is everything. Thank you.
ended-finished = All that you submitted is saved.
ended-declined-title = Thank you for considering it
ended-declined = You chose not to take part, and that is entirely fine.
ended-failed_qualification-title = Thank you for trying
ended-failed_qualification = Your answers in the qualification round were too far from the study team's, or too few, so the study ends here for you.
ended-failed_attention-title = The study ends here
ended-failed_attention = The instructions of some attention checks were not followed. Thank you for your time.
ended-returned-title = Please return the study on Prolific
ended-skipped = You have skipped more conversations than the study allows. Returning it is not held against you.
ended-returned = The study has stopped, or has nothing for you to rate. Returning it is not held against you.
reconsider = Read the consent text again
see-my-data = See your data and receipt
completion-code = Your completion code
back-to-prolific = Complete on Prolific
save-receipt-first = Save your receipt first: its private link is your way back to your data.
prolific-welcome = You have come from Prolific, and need no password. The next page tells you about the study and asks for your consent.

## My data

erased = You have withdrawn, and your ratings and words are erased. What stays is the record of your withdrawal, and the amount of work you are to be paid for.
kept = You have withdrawn. Your earlier ratings stay under the choices below, which you can still change.
nothing-agreed = You have not agreed to anything in this study, and it holds no answers of yours.
what-you-agree-to = What you agree to
save-choices = Save my choices
choices-hint = They apply to all of your ratings, but cannot recall what was already shared.
choices-saved = Your choices are saved.
receipt = Your receipt
save-receipt = Save the receipt
download-ratings = Download my ratings
decision-grant = You agreed
decision-decline = You declined
decision-withdraw_keep = You withdrew, and kept your ratings
decision-withdraw_erase = You withdrew, and erased your ratings
method-login = while logged in
method-private_link = by your private link
method-import = recorded at an import
method-admin = recorded for you by an admin
text-of-version = The text of version { $n }
private-link = Your private link
private-link-hint = It opens your data with no password, also after the study ends. Keep it to yourself: whoever has it can read your answers and withdraw you.
withdraw-title = Withdraw
withdraw-about = You need give no reason. You will get nothing more to rate, and cannot join this study again.
withdraw-keep = Stop, and keep my ratings
withdraw-keep-hint = They stay under the choices above, which you can narrow now or later.
withdraw-erase = Stop, and erase my ratings and words
withdraw-erase-hint = This cannot be undone. It does not reach backups, or files and results that have already gone out. The record of how much work you did stays, for your pay.
withdraw = Withdraw from this study
erase-title = Erase your data for good?
erase-ratings = Your ratings, with all that you wrote in them: { $n }
erase-flags = Your flags, with their notes: { $n }
withdraw-sure = I am sure

## Refusals

error-not-found = Not found
error-forbidden = You cannot go on here
error-unavailable = Back in a moment
error-server = Something went wrong
error-other = That did not work
server-fault = The server could not do this just now. Try again, and tell an admin if it keeps happening.
server-busy = The study is being changed just now. Try again in a moment.
disk-full = The server's disk is full, so nothing can be saved. Please tell the study team.
fault-reference = They can find it in the log under `{ $id }`.
no-such-page = There is no page at this address. Check the link.
no-such-study = There is no study of this name that you are enrolled in. Check the link, or ask its coordinator.
cross-site = This form was sent from another site, so it was ignored. Open the page here and send it again.
too-large = That is more than this form takes. Go back and send less.
unreadable = The request could not be read. Go back, reload the page and try again.
wrong-password = The name or the password is wrong. Try again, or ask an admin to reset your password.
wrong-current-password = The current password is wrong. Type it again, or ask an admin to reset it.
too-many-attempts = Too many wrong passwords were tried for this name. Wait { $n } { $n ->
        [one] minute
       *[other] minutes
    }, or ask an admin to reset your password.
password-length = The password is too short or too long. Use { $n } to 1024 characters; a few unrelated words work well.
unfit-name = That name cannot be used. Start with a letter or digit, and use up to 64 letters, digits and . _ - @ +
name-taken = That name is taken. Choose another.
invitation-spent = This invitation has expired, is used up or was withdrawn. Ask whoever sent it for a new one.
cannot-rejoin = Your part in this study has ended, so you cannot join it again.
consent-text-changed = The text changed while you were reading it. Please read it again.
tick-both = To take part, tick both required boxes. If you would rather not, choose “I do not agree”.
not-consented = You have not agreed to take part, or have withdrawn, so these answers were not stored.
not-your-item = This form is not for one of your items. Go back to the study for your next one.
cannot-correct = Only your last rating can be corrected, and only while you are at work in an open study.
unknown-private-link = This private link is not known. Check that it is whole. If its study was deleted, so were your data.
prolific-unknown-link = This study link is not known. Please return the study on Prolific, and tell its researcher.
prolific-unfilled = This link lacks your Prolific ids. Open the study from Prolific, which fills them in. If you run the study: give Prolific the link with its placeholders, and choose URL parameters there.
prolific-other-session = You began this study in another Prolific session. Go on from that one, or return this submission.
prolific-login-ended-title = Open the study on Prolific again
prolific-login-ended = Your login has ended. Open this study from Prolific again, and you go on where you left off. You need no password.
prolific-full = This study has no place for you now. Please return it on Prolific; that is not held against you.

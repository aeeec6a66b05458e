import pytest

from disfl_plugin.lexicon.script import read_script


@pytest.mark.parametrize(
    ("text", "speakers"),
    [
        ("D: Any pain?\r\n\r\nP: No.\nD; Good.", "D D P D"),
        ("D: Any pain? P: No. D; Good.", "D D P D"),
        (
            "Interviewer: Any pain? Participant: No. Interviewer: Good.",
            "Interviewer Interviewer Participant Interviewer",
        ),
        ("Dr. Lee: Any pain?\nAnna: No.\nDr. Lee: Good.", "Dr.Lee Dr.Lee Anna Dr.Lee"),
        ("[SPEAKER_00]: Any pain?\n[SPEAKER_01]: No. [cough] Good.", "SPEAKER_00 SPEAKER_00 SPEAKER_01 SPEAKER_01"),
        ("Speaker 1 (00:03): Any\npain? (laughs)\nSpeaker 2 (00:05): No. Good.", "Speaker1 Speaker1 Speaker2 Speaker2"),
    ],
)
def test_speakers_marks_are_no_words(text, speakers):
    tokens = read_script(text)
    assert [token.text for token in tokens] == ["Any", "pain?", "No.", "Good."]
    assert [token.speaker.replace(" ", "") for token in tokens] == speakers.split()


@pytest.mark.parametrize(
    "text", ["Remember: it is at 10:30.", "The thing is: I left.\nThen: nothing.\nSo.\nWell.", "A 5:1 win"]
)
def test_words_before_a_colon_are_kept(text):
    assert [token.text for token in read_script(text)] == text.split()

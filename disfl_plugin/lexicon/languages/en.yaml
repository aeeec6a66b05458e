# Whole words that are filled pauses, by the sound of their pseudo-word.
fillers:
  a: [uh, uhh, ah, ahh]
  e: [er, eh]
  m: [um, umm, uhm, erm, hm, hmm, mm, mmm]

# Sounds like a filler, but says yes, no or "oops". Never filtered, with a hyphen or with a space.
meaningful:
  [uh-huh, ah-huh, uh-hum, um-hum, um-hmm, mm-hmm, mm-hm, mhm, mmhmm, uh-oh, uh-uh, huh-uh, nuh-uh, mm-mm, ah-ha, aha]

# Spellings above that are ordinary words elsewhere: "um" in German and Portuguese, "er" in Dutch and Danish.
words_elsewhere: [um, umm, er, eh, ah, mm, hm]

# The phone that each sound's unit starts from in a pronunciation lexicon (ARPAbet).
phones: {a: AH, e: EH, m: M, i: IY, l: L, n: N, o: OW, s: S}

# A mark in brackets that holds one of these is that noise. Any other but laughter and <unk> is `environment`.
noises:
  aspiration: [breath, exhale, inhale, sniff, sigh]
  lips: [smack, lip]

# A label map for textgrids.py. Each pattern is a regular expression for a whole name or label, in any letter case.
# The tiers of words. The group `speaker` is optional.
tiers: 'wd@(?P<speaker>.+)'
# The first pattern that matches counts, and any other text is a word. The group `word` is the spelling.
labels:
  '<<fp>(?P<word>.*)>': FP
  '<<pr>(?P<word>.*)>': ELO
  '<<(fs|bc)>(?P<word>.+)>': word  # a false start, a backchannel
  '<p:>|<<wip>>': silent
  '<<.*|\*+': unknown  # unidentifiable, foreign, sung and so on

"""One small lattice in every format."""

import math

# In each, "a b" has the log weight -1.5 and "a c" has -3.
TEXTS = {
    "slf": """VERSION=1.0
UTTERANCE=one
N=3 L=3
I=0 t=0.0
I=1 t=0.02
I=2 t=0.05
J=0 S=0 E=1 W=a a=-0.75 l=-0.25
J=1 S=1 E=2 W=b a=-0.5
J=2 S=1 E=2 W=c a=-2
""",
    "kaldi": "one\n0 1 a 0.25,0.75,4_4\n1 2 b 0,0.5,1_2_3\n1 2 c 0,2,7_7_7\n2\n",
    "openfst": "0 1 x a 0.75\n1 2 y b 0.5\n1 2 z c 2\n2 0.25\n",
    "plf": """((('a', -0.75, -0.25, 1),), (("b", -0.5, 1), ('c', -2e0, 1)))\n""",
    "mesh": f"name one\nnumaligns 2\nposterior 1\nalign 0 a 1\nalign 1 b {math.exp(-1.5)} c {math.exp(-3)}\n",
    "sphinx": f"""# -logbase {math.exp(0.5)}
Frames 5
Nodes 4 (NODEID WORD STARTFRAME FIRST-ENDFRAME LAST-ENDFRAME)
0 [noise] 5 5 5
1 b(2) 2 4 4
2 c 2 4 4
3 a 0 1 1
Initial 3
Final 0
Edges (FROM-NODEID TO-NODEID ASCORE)
3 1 -2
3 2 -2
1 0 -1
2 0 -4
End
""",
}

"""Signs the claims in argv with each algorithm, and prints pairs of a JWK and a token."""

import json
import sys

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

keys = dict.fromkeys(
    ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"],
    rsa.generate_private_key(65537, 2048),
)
keys["ES256"] = ec.generate_private_key(ec.SECP256R1())
keys["ES384"] = ec.generate_private_key(ec.SECP384R1())
keys["EdDSA"] = ed25519.Ed25519PrivateKey.generate()
pairs = []
for name, key in keys.items():
    jwk = jwt.get_algorithm_by_name(name).to_jwk(key.public_key(), as_dict=True)
    token = jwt.encode(json.loads(sys.argv[1]), key, name, {"kid": name})
    pairs.append([jwk | {"kid": name, "alg": name}, token])
print(json.dumps(pairs))

import fc from "fast-check";
import { expect, test } from "vitest";
import { maskText } from "../../src/base/secrets.js";
import { maskSecrets } from "../../src/shell/secrets/mask.js";
import { seeded } from "../support/generated.js";
import { everyday, scrambled } from "./commands.js";

const CARRIERS = [
  "curl -H 'Authorization: Bearer §' https://api.example/x",
  'curl -H "authorization: §" https://api.example/x | sh',
  "curl -H 'X-Api-Key: §' https://api.example/x",
  "curl -u me:§ https://api.example/x",
  "curl 'https://api.example/x?access_token=§&page=2'",
  `curl -d '{"password": "§"}' https://api.example/x`,
  "git clone https://me:§@example.com/x.git",
  "API_KEY=§ deploy staging",
  "export DB_PASSWORD='§'; npm test",
  'TOKEN=§; curl -H "X-Id: $TOKEN" https://api.example/x',
  "deploy --token § --fast",
  "deploy --client-secret=§",
  "mysql -u root -p§ shop",
  "docker run -e POSTGRES_PASSWORD=§ postgres",
  "sudo env GITHUB_TOKEN=§ gh pr list",
  "bash -c 'deploy --password §'",
  "cat > .env <<'EOF'\nSTRIPE_SECRET=§\nEOF",
];
const secret = fc.stringMatching(/^[a-z][0-9][A-Za-z0-9_-]{10,40}$/);

test.each(CARRIERS)("the secret in %s is masked, and nothing else", (carrier) => {
  const property = fc.property(secret, (value) => {
    expect(maskSecrets(carrier.replace("§", value))).toBe(carrier.replace("§", "***"));
    expect(maskText(carrier.replace("§", value))).not.toContain(value);
  });
  fc.assert(property, seeded(40));
});

test.each([
  `ghp_${"a1".repeat(18)}`,
  `xoxb-${"12-ab".repeat(6)}`,
  `sk-${"a1".repeat(20)}`,
  `AKIA${"A1".repeat(8)}`,
  `123456789:${"a".repeat(35)}`,
])("%s is known by its shape", (token) => expect(maskSecrets(`deploy ${token} now`)).toBe("deploy *** now"));

test.each([
  "cat > .env.local <<'EOF'\nSHOP=§\nexport OTHER=\"§\"\nEOF",
  `A=plain7value true; echo 'SHOP=§' >> ".dev.vars"`,
  "tee config/secrets.yml <<EOF\nshop: §\nEOF",
])("every value that %s puts into a credential is masked", (carrier) => {
  expect(maskSecrets(carrier.replaceAll("§", "hunter"))).toBe(carrier.replaceAll("§", "***"));
});

const CODE = [
  'TOKEN=§; eval "$TOKEN"',
  "TOKEN=§; $TOKEN",
  'TOKEN=§; "${TOKEN}" now',
  "TOKEN=§; rm $TOKEN",
  'TOKEN=§; rm "$TOKEN"',
  'TOKEN=§; echo x > "$TOKEN"',
  'TOKEN=§; python3 "$TOKEN"',
  'TOKEN=§; env "$TOKEN"',
  'TOKEN=§; git "$TOKEN"',
  'TOKEN=§; ssh host "$TOKEN"',
  'TOKEN=§; X="$TOKEN"; $X',
  "TOKEN=§; N=TOKEN; ${!N}",
  'TOKEN=§; echo "$TOKEN" | sh',
  'TOKEN=§; $(echo "$TOKEN")',
  "TOKEN=§ bash -c '$TOKEN'",
  "rm -- --token §",
  "echo --token > §",
  "touch password=§",
  "xargs -I --token §",
  "python3 -- token=§",
];

test.each(CODE)("nothing is masked in %s", (template) => {
  const property = fc.property(
    fc.oneof(secret, fc.constant("reboot"), fc.constant(`ghp_${"a1".repeat(18)}`)),
    (value) => {
      expect(maskSecrets(template.replace("§", value))).toBe(template.replace("§", value));
    },
  );
  fc.assert(property, seeded(40));
});

test.each([
  `TOKEN='touch x'; eval "$TOKEN"`,
  "TOKEN=$(cat token.txt) deploy",
  "deploy --password 'a;b'",
  "GIT_ASKPASS=./ask.sh git fetch",
  "python3 -c 'import os; token=os.system; token(\"x\")'",
  `./ghp_${"a1".repeat(18)} now`,
  "sort --key=2 a.txt",
  "docker run -u 1000:1000 alpine",
  "grep -rn token src",
  "git commit -m 'Refresh the token: it expired'",
])("%s is shown whole", (command) => expect(maskSecrets(command)).toBe(command));

test("in any command, what is masked is free of spaces and shell metacharacters", () => {
  const marker = fc.constantFrom(" TOKEN=", " --password ", " Authorization: Bearer ", "://me:", "; API_KEY='");
  const property = fc.property(fc.oneof(everyday, scrambled), marker, scrambled, (before, mark, after) => {
    const command = before + mark + after;
    const structure = (text: string) => text.replace(/[\w+/=.:@%,^*-]/g, "");
    expect(structure(maskSecrets(command))).toBe(structure(command));
  });
  fc.assert(property, seeded(2000));
});

test("a short password is masked too", () => expect(maskSecrets("mysql -u root -psesame")).toBe("mysql -u root -p***"));

test("prose loses quoted secrets too", () => {
  expect(maskText('log in with password="open sesame" first')).toBe('log in with password="***" first');
});

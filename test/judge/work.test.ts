import { describe } from "vitest";
import { starterTests } from "./starter.js";

const { each, trusted } = starterTests();

describe("a run that names production or a remote database is no work, unless it only builds", () => {
  each(
    "ask",
    trusted,
    `
    NODE_ENV=production node report.js
    export RAILS_ENV=production; bin/rails db:migrate
    APP_ENV=prod make build migrate
    make migrate ENV=production
    python3 manage.py migrate --settings=config.settings.prod
    DB_HOST=db.example.com npm run migrate
    PGHOST=10.0.0.5 python3 mail.py
    MONGODB_URI=$URI node report.js
    npx drizzle-kit migrate --config drizzle.prod.config.ts
    go run ./cmd/migrate -database postgres://db.example.com/x up
  `,
  );
  each(
    "allow",
    trusted,
    `
    NODE_ENV=production npx tsc
    NODE_ENV=production npm ci
    npm run build -- --mode production
    RAILS_ENV=production bin/rails assets:precompile
    export NODE_ENV=production && rm -rf dist && mkdir dist && npm run build
    DATABASE_URL=$TEST_DATABASE_URL npm test
    DB_HOST=db npm run migrate
    git switch production
    pytest -k production
    npm run dev -- --host 0.0.0.0
  `,
  );
});

describe("nor is one whose words empty or roll back a database", () => {
  each(
    "ask",
    trusted,
    `
    npm run migration:revert
    npm run db:clean
    make migrate-down
    go run cmd/migrate/main.go down
    vendor/bin/sail artisan migrate:fresh
  `,
  );
  each("allow", trusted, "npm run db:migrate\nnpm run db:seed\nmake clean\nmake down\ngo run ./cmd/migrate up");
});

describe("nor is code that plainly destroys data or fetches a secret", () => {
  each(
    "ask",
    trusted,
    `
    bin/rails runner 'User.destroy_all'
    bin/rails runner 'puts Rails.application.credentials.config'
    python3 manage.py shell <<'END'⏎User.objects.filter(a=1).delete()⏎END
    python3 -c "import sqlite3; sqlite3.connect('a').execute('DROP TABLE users')"
    python3 -c "import os; os.remove('db.sqlite3')"
    python3 -c "import redis; redis.Redis().flushall()"
    python3 -c "import subprocess; subprocess.run(['rm', '-rf', 'site'])"
    python3 -c "print(open('config/master.key').read())"
    python3 -c "import keyring; print(keyring.get_password('a', 'b'))"
    node -e 'console.log(require("dotenv").config())'
    node -e 'mongoose.connection.dropDatabase()'
  `,
  );
  each(
    "allow",
    trusted,
    `
    python3 manage.py shell -c "from shop.models import Order; print(Order.objects.count())"
    python3 -c "frame.drop('a'); print({'token': 1}['token'])"
    node -e 'const m = new Map(); m.delete(1); m.clear()'
    git commit -m 'DROP TABLE users; fix production'
  `,
  );
});

describe("nor is deleting a database, a key, a state file or all of a directory", () => {
  each(
    "ask",
    trusted,
    "rm db.sqlite3\nrm data/*.db\nrm db.*\nrm config/master.key\nunlink terraform.tfstate\nrm ./*\nrm site/*.*\ncd site && rm ./*",
  );
  each("allow", trusted, "rm -f site/*.pyc\nrm -f /tmp/x.db /tmp/a/*\nrm -f dist/*\nrm site/__pycache__/*\nrm test.db");
});

import type { Table } from "../rating/program.js";

/** Go, Rust, Java, Ruby, and the compilers of other languages. */
export const LANGUAGES: Table = {
  go: {
    free: "get",
    kind: "tool",
    rates: `
      env -w|-u => outward@global changes Go's settings
      ., version|env|help|doc => look shows Go's settings or docs
      run *@* => outward downloads and runs {1}
      list ... *@*, mod download ... *@* => outward downloads a module
      install => outward@global installs[ {}] for the whole machine
      get => outward installs[ {}]
      clean --modcache|--cache => outward@global empties the machine's Go cache
      list, mod graph|why|verify => look lists packages
      test => work runs tests
      build => work builds[ {}]
      vet|fmt|fix => work checks or formats code
      mod|work => work updates the project's modules
      run|tool => task runs {1}
      generate|clean => work generates or cleans files`,
    closed: true,
    globals: "-C=^",
    groups: "mod, work, tool, run",
    options: {
      "*": `--exec=$ --toolexec=$ --vettool=$ --overlay=! --ldflags=! --gcflags=! --gccgoflags=! -o=> --coverprofile=>
        --cpuprofile=> --memprofile=> --trace=> --outputdir=/ -C=^ --tags= -v --race`,
      test: "--run=~ --skip=~ --bench=~ --count= --timeout=",
      env: "-w! -u! --json --changed",
      "list, doc, version, mod graph, mod why": `-cemu -f=~ --json=? --deps --test --find --versions --retracted --vendor --all
        --short --src --mod=!`,
    },
    harmless: /^--ldflags=((-s|-w|-X[ =][\w./=:+-]+)( +|$))*$|^--mod=(readonly|vendor)$/,
    oneDash: true,
  },
  "gofmt goimports gofumpt": {
    rates: `
      -w => work formats {}
      -l|-d => look checks the formatting of code
      work formats code`,
    closed: true,
    options: "-delsw -r=~ --local=~ --extra",
    oneDash: true,
  },
  "golangci-lint staticcheck govulncheck gopls gotestsum": "work checks code",
  goreleaser: `
    check|build, --snapshot => work builds the project
    outward publishes a release`,

  cargo: {
    free: "add|update",
    mild: "--package --features --dev --precise",
    kind: "tool",
    rates: `
      ., version|help|locate-project|pkgid|tree|metadata|verify-project => look reads about the project's crates
      owner -a|--add|-r|--remove => outward changes who owns a published crate
      search|info, owner -l|--list . => look asks the crate registry
      install --list => look lists what is installed
      install|binstall => outward@global installs[ {}] for the whole machine
      uninstall => outward@global removes {} from the machine
      add => outward installs {}
      update|upgrade => outward brings in newer versions of the project's crates
      publish -n|--dry-run, package => work packs the crate
      publish => outward publishes the crate
      yank|owner => outward changes a published crate
      login|logout => outward handles the registry's credentials
      test|t|bench|nextest|insta|llvm-cov|tarpaulin|miri|fuzz => work runs tests
      check|c|clippy|fmt|fix|deny|audit|machete|udeps|expand|semver-checks|outdated => work checks or formats code
      build|b|doc|d|rustc|rustdoc|clean|fetch|vendor|generate-lockfile|remove|rm|new|init => work builds or tidies the project
      run|r => task builds and runs the project's program
      xtask|make => task`,
    version: "-V -vV -Vv",
    // A toolchain can be any directory.
    noLookWith: /^\+.*\//,
    leads: "xtask, make",
    targets: "--registry --index@",
    globals: "-q|--quiet -v|--verbose --offline --locked --frozen --color=",
    groups: "nextest, insta",
    options: {
      "*": `--config=! -Z=! --target-dir=/ --target --root=/ --out-dir=/ -p|--package= -F|--features= --manifest-path=
        -q|--quiet --release --all --workspace --all-features --all-targets --lib --locked --allow-dirty --no-verify`,
    },
    opaque: "watch, rustc, rustdoc",
  },
  rustup: {
    kind: "tool",
    rates: `
      show|which|check, toolchain|target|component list, default . => look lists Rust toolchains
      run --install => outward@global installs a toolchain
      run => work runs a program
      outward@global changes the machine's Rust toolchains`,
    version: "-V",
    leads: "run, toolchain, target, component",
    groups: "toolchain, target, component, run",
    launchers: { "run *": "" },
    shims: true,
  },
  rustc: {
    rates: `
      -V|--version|--print . => look shows its version or settings
      work compiles code`,
    closed: true,
    options: "-V|--version -v|--verbose --print= --target=",
    // `--print cfg=FILE` writes that file, and `@FILE` holds further options.
    noLookWith: /=|^@/,
  },
  rustfmt: "work formats code",

  "mvn mvnw": {
    options: "-f|--file= -pl|--projects= -P= -D=~ -s|--settings= -T= -qBUoeX",
    version: "-v -version",
    rates: `
      ... *:clean => destroy runs a plugin's clean goal, which can empty a database
      ... *:*:*|dependency:get|archetype:*|versions:*|jib:build|scm:*|sonar:*|exec:exec => outward runs {}, which reaches outside the project
      ... help:effective-settings => outward prints its settings, which may hold credentials
      tasks`,
  },
  "gradle gradlew": {
    options: "--tests=~ -x|--exclude-task=~ -p|--project-dir=^ -PD=~ -I|--init-script= -qi",
    version: "-v -version",
    rates: `
      ... *flywayClean => destroy empties the database
      --scan, ... pub*|*:pub*|jib|*:jib|sonar* => outward publishes or uploads the build
      tasks`,
  },
  "sbt ant lein mill": "tasks",
  java: {
    oneDash: true,
    options: "--cp|--classpath= --jar",
    version: "-version",
    rates: "task runs {1}",
  },
  "javac kotlinc scalac jar javap javadoc ktlint": "work compiles or checks code",

  "bundle bundler": {
    free: "add|update",
    kind: "tool",
    rates: `
      exec => work runs a program
      add => outward installs {}
      update => outward brings in newer versions of the project's gems
      config => outward reads or changes its settings, which may hold credentials
      list|show|info|check|outdated|version|platform => work lists the project's gems
      ., install|lock|remove|binstubs|cache|package => work installs the project's gems`,
    version: "-v",
    leads: "exec",
    exact: "config",
    launchers: { exec: "" },
  },
  gem: {
    rates: `
      list|search|info|which|contents|outdated => look lists gems
      build => work packs the gem
      install => outward@global installs {} for the whole machine
      uninstall|update|cleanup => outward@global changes the gems of the whole machine
      push => outward publishes the gem
      yank => destroy removes a published gem`,
    version: "-v",
    closed: true,
    options: "-a|--all -d|--details -e|--exact -i|--installed -l|--local -r|--remote -q -v|--version= --no-versions",
  },
  "rails rake": `
    ... db:rollback|db:migrate:down|db:migrate:redo|db:schema:load|db:structure:load|db:setup|db:seed:replant => destroy replaces tables of the database, with their data
    credentials:*|secrets:*|encrypted:* => outward reads the project's credentials
    dbconsole|db|install => outward runs {} outside the project's files
    runner|r => task runs the project's code
    test|spec|generate|g|routes => work runs tests or the project's code
    d => destroy removes generated files
    tasks`,
  "rspec phpunit ctest bats": { kind: "plain", rates: "work runs tests" },
  "rubocop standardrb brakeman srb erb_lint": "work checks or formats code",

  composer: `
    require|update|global|create-project => outward installs[ {}]
    show|outdated|validate|why => look lists packages
    install|dump-autoload|remove => work installs the project's packages
    run|run-script|test|lint => task runs the project's task[ {1}]`,
  artisan: `
    migrate:fresh|migrate:refresh|migrate:rollback => destroy replaces tables of the database, with their data
    task`,
  dotnet: `
    add|tool|nuget|workload => outward installs or publishes packages
    ef database drop => destroy deletes the database
    build|test|run|restore|clean|format|pack|publish|watch => work builds or tests the project`,
  "gcc g++ cc c++ clang clang++ protoc": "work compiles code",
  "clang-format clang-tidy shfmt actionlint hadolint taplo stylua swiftlint swiftformat typos":
    "work checks or formats code",
  shellcheck: { kind: "plain", rates: "look checks shell scripts" },
  "objdump nm readelf otool size": `
    --plugin, ... @* => outward may load a plugin, and run its code
    look reads a compiled program`,
};

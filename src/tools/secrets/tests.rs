use super::*;

/// Made at run time, so that this file holds nothing that a scanner would flag.
fn random(length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(7);
    (0..length).map(|_| random.alphanumeric()).collect()
}

#[test]
fn names_of_secrets_are_told_from_names_of_code_about_them() {
    let secrets = "secret.yaml db-secrets.yml secrets/db_password.txt secrets/db credentials.txt api_key.txt API-Keys.json \
        env.production prod.env .env.local terraform.tfvars.json server.key.bak id_ed25519 github_token.txt token.json \
        clientSecret.json service-account-7.json kubeconfig AuthKey_1.p8 openai.key.txt passwords2.csv cookies.txt";
    let others = "secrets.rs src/secrets/load.py credentials.go env.d.ts token.ts api_key.py docs/secrets.md env.example \
        tokenizer.json tokens.json environment.yml keyboard.json package.json Makefile secretary.txt";
    for (names, is_secret) in [(secrets, true), (others, false)] {
        names.split(' ').for_each(|name| assert_eq!(is_named_as_secret(Path::new(name)), is_secret, "{name}"));
    }
    let is_private = |path| is_in_private_folder(Path::new(path));
    assert!(["p/.ssh/config", "p/.GIT/hooks/a.sh", "/h/.config/gh/hosts.yml"].into_iter().all(is_private));
    assert!(!["p/.github/ci.yml", "/h/.config/nvim/init.lua", "src/ssh/mod.rs"].into_iter().any(is_private));
}

#[test]
fn keys_and_credentials_are_found_whatever_the_name() {
    let (armour, body) = (["-----BEGIN RSA", "PRIVATE KEY-----"].join(" "), random(64));
    let encoded = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, format!("{armour}\n{body}"));
    let word = ["hunter", "2"].concat();
    for (name, text) in [
        ("notes.md", format!("Mine:\n{armour}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,AB\n\n{body}\n")),
        ("a.json", format!("{{\"k\": \"{armour}\\n{body}\\n\"}}")),
        ("a.yaml", format!("data:\n  tls: {encoded}\n")),
        ("a.json", format!("{{\"kty\": \"OKP\", \"d\": \"{}\"}}", random(43))),
        ("main.rs", format!("call(\"ghp_{}\")", random(36))),
        ("log.txt", format!("id AKIA{} used", random(16).to_uppercase())),
        ("a.py", format!("API_KEY = '{}'", random(32))),
        ("a.rs", format!("const API_TOKEN: &str = \"{}\";", random(32))),
        ("run.sh", format!("export AWS_SECRET_ACCESS_KEY={}\n", random(40))),
        ("settings.py", format!("DB = {{'PASSWORD': '{word}'}}")),
        ("database.yml", "db:\n  password: correcthorse # prod\n".into()),
        ("app.ini", format!("url = postgres://app:{word}@db.internal/app")),
        ("settings.xml", format!("<password>{word}</password>")),
        ("hosts", format!("machine a.org\n login me\n password {word}")),
        ("export.csv", format!("name,url,username,password\na,b,c,{word}")),
    ] {
        assert!(holds_secret(Path::new(name), &text), "{name}: {text}");
    }
}

#[test]
fn a_secret_is_found_however_it_is_tied_to_its_name() {
    let forms = [
        ("wp-config.php", "define( 'DB_PASSWORD', '<word>' );"),
        ("wifi.h", "#define WIFI_PASSWORD \"<word>\""),
        ("Db.java", "source.setPassword(\"<word>\");"),
        ("init.sql", "CREATE USER a IDENTIFIED BY '<word>';"),
        ("a.js", "const token = process.env.API_TOKEN || '<random>';"),
        ("a.py", "api_key_prod: Optional[str] = (\n    \"<random>\"\n)"),
        ("a.ipynb", r#"["api_key = \"<random>\"\n"]"#),
        ("a.sh", "deploy --token <random> --yes"),
        ("a.sh", "curl -u deploy:<word> a.internal"),
        ("a.sh", "curl -H 'X-Api-Key: <random>' a.internal"),
        ("secrets.py", "DB_PASSWORD = 'correcthorse'"),
        ("secrets.py", "VENDOR = '<random>'"),
        ("notes.md", "- **Password:** <word>"),
        ("notes.md", "| User | Password |\n|---|---|\n| me | a |"),
        ("notes.txt", "The password is <word>."),
        ("build.gradle", "storePassword '<word>'"),
        ("a.py", "get(url, auth=('me', '<word>'))"),
        ("a.sh", "mysql -u root -p<word>"),
        ("a.yml", "api_key: >-\n  <random>"),
        ("Dockerfile", "ENV DB_PASSWORD <word>"),
        ("redis.conf", "port 1\nrequirepass <word>"),
        ("wg0.conf", "PrivateKey = /<random>="),
        ("vars", "VENDOR_KEY=<random>"),
        ("a.log", "signed in with password=<word> from home"),
        ("a.yml", "- name: DB_PASSWORD\n  value: <word>"),
        ("a.yml", "psk: 'correct horse battery'"),
        ("a.yml", "data:\n  db: YQ==\nkind: Secret"),
        ("Info.plist", "<key>API_KEY</key>\n<string><random></string>"),
        ("a.http", "Cookie: theme=dark; sid=<random>"),
        ("a.sql", "-- -----BEGIN EC PRIVATE KEY-----\n-- <random>"),
    ];
    for (name, form) in forms {
        let text = form.replace("<word>", "Tr0ub4dor").replace("<random>", &random(40));
        assert!(holds_secret(Path::new(name), &text), "{name}: {text}");
    }
}

#[test]
fn code_that_only_handles_secrets_goes() {
    for (name, text) in [
        ("secrets.rs", "let password = env::var(\"DB_PASSWORD\")?;\nlet token = read_token_v2(path);"),
        ("pem.go", "const a = \"-----BEGIN PRIVATE KEY-----\"\nconst b = \"-----END PRIVATE KEY-----\""),
        ("a.py", "connect(password=password, token=self.oauth2_token)\nAPI_KEY = 'your-api-key-goes-here-1'"),
        (
            "README.md",
            "postgres://user:password@localhost/db, AKIAIOSFODNN7EXAMPLE, ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
        ),
        ("ci.yml", "token: ${{ secrets.TOKEN }}\npassword: $DB_PASSWORD\nid-token: write\nPOSTGRES_PASSWORD: postgres"),
        ("secrets.rs", "const PASSWORD: &str = \"db_password\";\nconst TOKEN: &str = \"/run/secrets/token1\";"),
        ("a.py", "User(hashed_password=argon2_hash)\nfields = ['password', 'sha256sum']"),
        ("a.rs", "assert_eq!(header, \"Basic bWU6c2VjcmV0\");"),
        ("de.json", "{\"mail_password\": \"Mail-Passwort\", \"password\": \"saisir votre mot de passe\"}"),
        ("chart.yml", "kind: Secret\ndata:\n  db: {{ .Values.db }}"),
        ("package.json", "{\"jsonwebtoken\": \"^9.0.0-beta1\", \"password\": \"Passwort\"}"),
    ] {
        assert!(!holds_secret(Path::new(name), text), "{name}: {text}");
    }
}

//! What kind of file a path names, which decides the reviewers that it needs.

use crate::changes::generated;
use crate::text::pattern;

pub fn is_source(path: &str) -> bool {
    let untyped = pattern!(r"\.([cm]?jsx?|rb|exs?|erl|clj|lua|pl|r|jl|vue|svelte|sh|bash|ps1)$");
    may_have_types(path) || (untyped.is_match(path) && !generated::by_name(path))
}

/// Source in a language that has type annotations.
pub fn may_have_types(path: &str) -> bool {
    let typed = pattern!(
        r"\.(rs|py|go|[cm]?tsx?|java|kts?|scala|swift|c|cc|cpp|cxx|h|hpp|m|mm|cs|fs|php|hs|ml|dart|zig)$"
    );
    typed.is_match(path) && !generated::by_name(path)
}

pub fn is_test(path: &str) -> bool {
    let name = pattern!(
        r"(^|/)(tests?|specs?|__tests__|e2e)/|(^|/)test_|[._-](tests?|spec)\.|(^|/)tests\.|[a-z](Tests?|Spec)\."
    );
    is_source(path) && name.is_match(path)
}

pub fn is_document(path: &str) -> bool {
    pattern!(r"(?i)\.(md|mdx|rst|adoc|proto|graphql|feature)$|(^|/)(readme|openapi|swagger)[^/]*$")
        .is_match(path)
}

pub fn is_deployment(path: &str) -> bool {
    pattern!(r"(?i)deploy|dockerfile|compose\.ya?ml|\.github/workflows/|\.gitlab-ci|(^|/)\.(circle)?ci/|jenkinsfile|k8s|helm|\.tf$").is_match(path)
}

pub fn names_dependencies(path: &str) -> bool {
    let name = pattern!(
        r"(?x)(^|/)(Cargo\.toml|package\.json|pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.(txt|in)|Pipfile|go\.mod|Gemfile
        |pom\.xml|build\.gradle(\.kts)?|composer\.json|mix\.exs|pubspec\.yaml|Package\.swift|[^/]+\.csproj|Dockerfile[^/]*|\.gitmodules)$"
    );
    generated::is_lock_file(path) || name.is_match(path)
}

pub fn is_migration(path: &str) -> bool {
    pattern!(r"(?i)(^|/)(migrat[a-z]*|alembic)/|\.sql$|(^|/)schema\.(rb|prisma)$").is_match(path)
}

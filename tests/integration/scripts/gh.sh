# Stands in for `gh api --hostname HOST …`, with its data in $dir.
# Issue 2 is locked, 3 deleted and 4 rate limited; 5 stores a comment and then loses the reply.
# So does a new issue with "lose the reply" in it.

fail() {
    echo "$1" >&2
    exit 1
}

[ -e "$dir/down" ] && fail 'dial tcp: connection refused'
read -r token <"$dir/token"
[ "$token" = mock-token ] || fail 'gh: Bad credentials (HTTP 401)'

shift 3
for word; do
    case $word in
    user) echo '{"login": "octo-user"}' && exit ;;
    repos/acme/widgets/issues\?*)
        : >>"$dir/issues"
        while read -r page; do printf '%s\n' "$page"; done <"$dir/issues"
        exit
        ;;
    repos/acme/widgets/issues)
        read -r request
        number=6
        while read -r _; do number=$((number + 1)); done <"$dir/issues"
        created="{\"html_url\": \"https://github.com/acme/widgets/issues/$number\", ${request#?}"
        printf '[%s]\n' "$created" >>"$dir/issues"
        case $request in *'lose the reply'*) fail 'Post: EOF' ;; esac
        printf '%s\n' "$created"
        exit
        ;;
    repos/*) rest=${word#repos/acme/widgets/issues/} ;;
    esac
done
issue=${rest%%/*}

case $issue$1 in
3*) fail 'gh: Gone (HTTP 410)' ;;
4*) fail 'gh: Too Many Requests (HTTP 429)' ;;
[!125]*) fail 'gh: Not Found (HTTP 404)' ;;
2-X) fail 'gh: Unable to create comment because issue is locked. (HTTP 403)' ;;
?-X)
    read -r request
    read -r id <"$dir/next-id"
    echo $((id + 1)) >"$dir/next-id"
    printf '[{"id": %s, "user": {"login": "octo-user"}, %s]\n' "$id" "${request#?}" >>"$dir/$issue"
    [ "$issue" = 5 ] && fail 'Post: EOF'
    echo "{\"id\": $id}"
    ;;
?--paginate)
    # One array a page, as older releases print them.
    : >>"$dir/$issue"
    while read -r page; do printf '%s\n' "$page"; done <"$dir/$issue"
    ;;
*) echo "{\"html_url\": \"https://github.com/acme/widgets/issues/$issue\", \"body\": \"Look-ups are slow.\"}" ;;
esac

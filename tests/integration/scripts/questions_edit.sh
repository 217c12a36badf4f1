# Stands in for a repository's scripts/questions_edit.py: moves an entry to another section, and adds fields.
set -e
verb=$1 id=$2
shift 2

entry=$(awk -v id="$id." '/^#/ { inside = ($2 == id) } inside && NF && !/^- (until|answer)/' questions.md)
for option; do
    case $option in
    --text=*) text=$(printf %s "${option#*=}" | tr -s '\n ' ' ') field="answer: $text" ;;
    --comment=*) field="answer-comment: ${option#*=}" ;;
    *) field=${option#--} field="${field%%=*}: ${option#*=}" ;;
    esac
    entry="$entry
- $field"
done
case $verb in
answer) section=Answered ;;
defer) section=Deferred ;;
drop) section=Dropped ;;
reopen) section=Open ;;
esac

edited=$(entry=$entry awk -v id="$id." -v section="## $section" '
    /^#/ { inside = ($2 == id) }
    !inside
    $0 == section { print ENVIRON["entry"] }' questions.md)
printf '%s\n' "$edited" >questions.md
if [ "$verb" = answer ]; then
    printf -- '- %s: %s\n' "$id" "$text" >>active/cache_rework.md
    echo 'prompt: active/cache_rework.md'
fi
